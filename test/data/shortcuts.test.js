// The shortcut alarm: it names what gives the label away, and stays quiet on labels that are random.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { traitsOf } from "#dist/data/images/traits.js";
import { describeShortcut, findShortcuts } from "#dist/data/shortcuts/shortcuts.js";
import { syntheticPair } from "#dist/data/synthetic.js";
import { Random } from "#dist/random.js";
import { colourAt, pictureOf } from "./support.js";

const lesion = syntheticPair(0, 0, 48).image;
const framed = (isFrame, colour) =>
  pictureOf(48, 48, (x, y) => (isFrame(x, y) ? colour : colourAt(lesion, x, y)));
const [PLAIN, BARS, MASKED] = [
  lesion,
  framed((x) => x < 6 || x >= 42, [255, 255, 255]),
  framed((x, y) => Math.hypot(x - 23.5, y - 23.5) > 26, [0, 0, 0]),
].map((picture) => traitsOf(picture, picture));

/** Patients who differ at random in all but what `change` sets. Each one's images are alike, as real ones are. */
function cohort(patients, change = () => ({}), seed = 0) {
  const random = new Random("cohort", seed);
  const pick = (items) => items[random.below(items.length)];
  return Array.from({ length: patients }, (_, at) => {
    const isIll = at % 2 === 1;
    const { count, width, type, site, border } = {
      count: 1 + random.below(6),
      width: 200 + random.below(400),
      type: pick(["png", "jpg"]),
      site: pick(["north", "south", "east"]),
      border: pick([PLAIN, BARS, MASKED]),
      ...change(isIll, random),
    };
    return Array.from({ length: count }, (_, image) => ({
      image: { path: `${at}_${image}.${type}`, traits: { ...border, width, height: 300 } },
      label: isIll ? "ill" : "well",
      group: `p${at}`,
      columns: { Hospital: site, biopsy: String(isIll) },
    }));
  }).flat();
}

test("a margin and a scope's mask are seen, and smooth tissue is neither", () => {
  assert.equal([PLAIN.margin, PLAIN.marginColour, PLAIN.blackCorners], [0, [], 0]);
  assert.equal([BARS.margin, BARS.marginColour], [(2 * (6 / 48)) / 4, [255, 255, 255]]);
  assert.is(MASKED.blackCorners, 4);
});

test("one unknown patient does not hide the count, and a hospital's folder is a clue", () => {
  const samples = cohort(40, (isIll) => ({ count: isIll ? 5 : 2 }));
  const kindsIn = (some) => findShortcuts(some).map(({ kind }) => kind);
  assert.equal(kindsIn(samples.with(0, { ...samples[0], group: "image-0123456789abcdef" })), ["count"]);
  assert.equal(kindsIn(cohort(40).map((each) => ({ ...each, site: each.label }))), ["folder"]);
});

test("each kind of shortcut is named, alone", () => {
  for (const [kind, change] of [
    ["size", (isIll, random) => ({ width: (isIll ? 400 : 200) + random.below(250) })],
    ["file type", (isIll) => ({ type: isIll ? "JPEG" : "png" })],
    ["border", (isIll) => ({ border: isIll ? BARS : PLAIN })],
    ["border", (isIll) => ({ border: isIll ? PLAIN : MASKED })],
    ["column", (isIll, random) => ({ site: isIll && random.uniform() < 0.8 ? "west" : "north" })],
    ["count", (isIll, random) => ({ count: (isIll ? 5 : 1) + random.below(6) })],
  ]) {
    const found = findShortcuts(cohort(60, change));
    assert.equal(
      found.map((each) => each.kind),
      [kind],
    );
    assert.ok(found[0].auc > 0.8, `${kind}: ${found[0].auc}`);
  }
});

test("the AUC is what counting the pairs gives, with each patient once", () => {
  // Three in five of the ill are at a site of their own, and the others tie with the well.
  let ill = 0;
  const samples = cohort(100, (isIll) => ({ site: isIll && ill++ % 5 < 3 ? "west" : "north" }));
  const [found] = findShortcuts(samples);
  assert.ok(Math.abs(found.auc - (0.6 + 0.4 / 2)) < 0.06, String(found.auc));
  assert.match(
    describeShortcut(found),
    /^The column "Hospital" alone tells "well" from the rest, with an AUC of 0\.\d\d /,
  );
  assert.equal(findShortcuts(samples.toReversed()), [found]);
});

test("a value that only names the patient predicts nothing", () => {
  let site = 0;
  assert.equal(findShortcuts(cohort(24, () => ({ site: `room ${site++}`, count: 8 }))), []);
});

test("labels that are random by patient seldom raise it", () => {
  const alarms = Array.from({ length: 100 }, (_, seed) =>
    findShortcuts(cohort(seed % 2 ? 16 : 60, undefined, seed)),
  );
  assert.ok(alarms.filter(({ length }) => length > 0).length <= 3);
});

test.run();
