// Patients in file names: the names that hold one, and those that only seem to.
import { createHash } from "node:crypto";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { findStems } from "#dist/data/groups/stems.js";
import { Random } from "#dist/random.js";

const CLASSES = ["cancer", "normal", "high grade"];
const pad = (number, digits) => String(number).padStart(digits, "0");
const code = (text, length) => createHash("sha256").update(String(text)).digest("hex").slice(0, length);
const word = (number) => code(number, 7).replace(/\d/g, (digit) => "ghijklmnop"[digit]);

/** Patients numbered with gaps, each with 1 to 20 frames. `n` counts all files. */
function cohort(patients) {
  const random = new Random("cohort", 0);
  let n = 0;
  return Array.from({ length: patients }, (_, at) =>
    Array.from({ length: at === 4 ? 1 : 2 + random.below(19) }, (_, frame) => ({
      p: 3 * at + 1,
      f: frame + 1,
      n: ++n,
      label: CLASSES[at % 3],
    })),
  ).flat();
}

const stemsOf = (frames, nameOf) =>
  findStems(frames.map((frame) => ({ name: `${nameOf(frame)}.jpg`, label: frame.label })));
/** Equal for two lists that part their members alike. */
const partition = (values) => values.map((value) => value && values.indexOf(value) + 1);

function assertPatients(frames, nameOf) {
  const [found, wanted] = [stemsOf(frames, nameOf).patients, frames.map(({ p }) => p)].map(partition);
  const wrong = found.findIndex((group, at) => group !== wanted[at]);
  assert.is(wrong, -1, nameOf(frames.at(wrong)));
}

test("a patient is found however the name is put together", () => {
  for (const nameOf of [
    ({ p, f }) => `P${pad(p, 3)} (${f})`,
    ({ p, f }) => `P${pad(p, 3)}_${f}`,
    ({ p, f }) => `${f % 2 ? "P" : "p"}${pad(p, 3)}${"-_. "[f % 4]}${f}`,
    ({ p, f }) => `p${pad(p, 3)}_frame${pad(f, 4)}`,
    ({ p, f }) => `P${p}f${f}`,
    ({ p, f }) => `P${p}${"abcdefghijklmnopqrst"[f - 1]}`,
    ({ p, f }) => `s${p}f${f}`,
    ({ p, f }) => `${p}_${f}`,
    ({ p, f }) => `${p}.${f}`,
    ({ p, f }) => (f === 1 ? `${p}` : `${p} (${f})`),
    ({ p, n }) => `${pad(p, 8)}_${n}`,
    ({ p, f }) => `img_${pad(p, 4)}_${pad(f, 4)}`,
    ({ p, f }) => `frame_${p}_${f}`,
    ({ p, f }) => `Patient ${p} image ${f}`,
    ({ p, f }) => `case${p}_frame${f}`,
    ({ p, f }) => `case_2021_${p}_${f}`,
    ({ p, f }) => `sub-${pad(p, 2)}_ses-${f % 2}_slice-${f}`,
    ({ p, f, label }) => `${label}_P${p}_${f}`,
    ({ p, f, label }) => `${label}-${p}-${f}`,
    ({ p, f, label }) => `${p}_${label}_${f}_nbi`,
    ({ p, f }) => `P${p}_video${f % 3}_${f}`,
    ({ p, f }) => `${p}_video${f % 3}_${f}`,
    ({ p, f }) => `${p}_${f % 2 ? "left" : "right"}_${f}`,
    ({ p, f }) => `site${p % 7}_${p}_${f}`,
    ({ p, f }) => `visit${f % 7}_${p}_${f}`,
    ({ p, f }) => `v${f % 2}_P${p}_${f}`,
    ({ p, f }) => `H${p % 2}_${p}_${f}`,
    ({ p, f }) => `2021-03-${pad(f, 2)}_P${p}_${f}`,
    ({ p, f }) => `${2010 + (p % 8)}_${p}_${f}`,
    ({ p, f }) => `${f % 2 ? "L" : "R"}_${p}_${f}`,
    ({ p, f }) => `${f % 2 ? "OD" : "OS"}${pad(p, 3)}_${f}`,
    ({ p, f }) => `${f % 2 ? 40 : 100}x_${p}_${f}`,
    ({ p, f }) => `S21-${1000 + p}${"AB"[f % 2]}_${f}`,
    ({ p, f }) => `P${f % 2 ? "-" : ""}${p}_${f}`,
    ({ p, f }) => `E${1000 + 2 * p + (f % 2)}_${4000 + p}_${f}`,
    ({ p, f }) => `frame${f}_P${p}`,
    ({ p, f }) => `${f}_${p}`,
    ({ p, n }) => `${pad(n, 4)}_P${pad(p, 3)}`,
    ({ p, f }) => `slide${p}_p${pad(f, 3)}`,
    ({ p, f }) => `${p}_x${224 * f}_y${224 * (f % 3)}`,
    ({ p, f }) => `TCGA-A${p % 6}-${code(p, 4)}-01Z_${f}`,
    ({ p, f }) => `${code(p, 4)}_${f}`,
    ({ p, f }) => `${code(p, 8)}-${code(-p, 4)}_${f}`,
    ({ p, f }) => `patient_${code(p, 12)}_${f}`,
    ({ p, f }) => `${word(p)}_${f}`,
    ({ p, f }) => `${word(p)}${f}`,
    ({ p, f }) => `${word(p % 5)} ${word(p)} ${f % 2 ? "left" : "right"} (${f})`,
    ({ p, f }) => `患者${p}_${f}`,
  ])
    assertPatients(cohort(44), nameOf);
});

test("a few patients are enough where the names say what they are", () => {
  assertPatients(cohort(4), ({ p, f }) => `P${p}_${f}`);
  assertPatients(cohort(4), ({ p, f }) => `slide${p}-${f}`);
  assertPatients(cohort(4), ({ p, f }) => `NL_${p}_ (${f})`);
  assertPatients(cohort(6), ({ p, f }) => `${p}_${f}`);
  assertPatients(
    cohort(9).filter(({ f }) => f === 1),
    ({ p }) => `patient_${p}`,
  );
});

test("a camera's names among patients' names are not taken for more patients", () => {
  const frames = cohort(44);
  const { patients } = stemsOf(frames, ({ p, f, n }) => (p > 100 ? `IMG_${pad(n, 4)}` : `${p}_${f}`));
  assert.equal(
    patients,
    frames.map(({ p }) => (p > 100 ? undefined : String(p))),
  );
});

test("tiles that are numbered class by class are not taken for patients", () => {
  const tiles = Array.from({ length: 30 * 12 }, (_, at) => ({
    p: 1 + Math.floor(at / 12),
    f: at % 12,
    label: CLASSES[Number(at % 12 < 6)],
  }));
  assertPatients(tiles, ({ p, f }) => `${p}_${f}`);
});

test("names that only count pictures give no patients, and link nothing", () => {
  for (const nameOf of [
    ({ n }) => `IMG_${pad(n, 4)}`,
    ({ n }) => `P${1010000 + n}`,
    ({ n }) => `p${n}`,
    ({ n }) => `case_${n}`,
    ({ n }) => `ISIC_${pad(24306 + n, 7)}`,
    ({ n }) => `${n}`,
    ({ f }) => `${f}`,
    ({ n, label }) => `${label} (${n})`,
    ({ n, label }) => `${label}_${n}`,
    ({ n, label }) => `${n}_${label}`,
    ({ n, label }) => `CIN${CLASSES.indexOf(label)} (${n})`,
    ({ n, label }) => `${CLASSES.indexOf(label)}_${n}`,
    ({ n, label }) => `${["train", "val", "test"][n % 3]}_${CLASSES.indexOf(label)}_${n}`,
    ({ n, label }) => `T${"re"[n % 2]}-${label.slice(0, 2)}_${pad(n, 4)}`,
    ({ n }) => `site${n % 9}_${n}`,
    ({ n }) => `batch_${n % 12}_img_${n}`,
    ({ n }) => `img_${n}_224x224`,
    ({ n }) => `synthetic-0-${pad(n, 4)}`,
    ({ n }) => `${n}_age${20 + (n % 50)}`,
    ({ n }) => `Screenshot 2023-05-01 at ${8 + (n % 10)}.${pad(Math.floor(n / 10), 2)}.07`,
    ({ n }) => code(n, 32),
    ({ n }) => `${code(n, 8)}-${code(-n, 4)}-4${code(n + 0.5, 3)}`,
  ]) {
    const { patients, relatives } = stemsOf(cohort(44), nameOf);
    assert.equal([...patients, ...relatives].filter(Boolean), [], nameOf(cohort(1)[0]));
  }
});

test("one picture's copies, and one day's pictures, are linked and not called patients", () => {
  const frames = cohort(44).filter(({ p }) => p !== 13);
  for (const nameOf of [
    ({ p, f }) => `ISIC_${pad(p, 7)}_aug${f}`,
    ({ p, f }) => `${p}_jpg.rf.${code(f, 32)}`,
    ({ p, n }) => `IMG_${1900 + p}0501_${100000 + n}`,
  ]) {
    const { patients, relatives } = stemsOf(frames, nameOf);
    assert.equal(patients.filter(Boolean), []);
    assert.equal(partition(relatives), partition(frames.map(({ p }) => p)));
  }
  const { patients, relatives } = stemsOf(frames, ({ n }) => (n === 2 ? "IMG_0001 (2)" : `IMG_${pad(n, 4)}`));
  assert.equal([patients.filter(Boolean), relatives.filter(Boolean)], [[], ["img_0001", "img_0001"]]);
});

test.run();
