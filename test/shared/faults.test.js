// Each DICOM file and video lies beside its twins: NAME.png, or NAME.1.png and so on for one frame a second.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decodeFile } from "#dist/node/images/decode.js";
import { assertSamePicture, readPng, refusal } from "../data/support.js";

const faults = fileURLToPath(new URL("../../../shared/data/faults/", import.meta.url));
/** The mean difference in levels. A film's twins were saved before it was compressed, and a GIF's palette costs most. */
const MOST_LOSS = 6;

async function picturesOf(path) {
  const pictures = [];
  for await (const { picture } of decodeFile({ path: faults + path })) pictures.push(picture);
  return pictures;
}

for (const folder of ["dicom", "video"]) {
  const names = readdirSync(faults + folder).sort();
  for (const name of names.filter((name) => !name.endsWith(".png") && name !== "damaged.mp4")) {
    test(`${name} gives its twins`, async () => {
      const twins = names
        .filter((twin) => twin.endsWith(".png") && twin.split(".")[0] === name.split(".")[0])
        .map((twin) => readPng(readFileSync(`${faults}${folder}/${twin}`)));
      const pictures = await picturesOf(`${folder}/${name}`);
      assert.is(pictures.length, twins.length);
      if (folder === "dicom" && twins.length === 1)
        return assertSamePicture(pictures[0], twins[0], { levels: 1 });
      pictures.forEach(({ width, height, pixels }, at) => {
        assert.equal([width, height], [twins[at].width, twins[at].height]);
        const loss = pixels.reduce((sum, level, each) => sum + Math.abs(level - twins[at].pixels[each]), 0);
        assert.ok(loss / (3 * width * height) < MOST_LOSS, `frame ${at + 1} is another picture`);
      });
    });
  }
}

test("damaged files are refused, and odd ones are read or refused by name", async () => {
  for (const path of ["video/damaged.mp4", "half-missing.jpg", "odd-header-half-missing.jpg"])
    assert.match(await refusal(() => picturesOf(path)), "truncated or damaged");
  assert.is((await picturesOf("odd-header-whole.jpg")).length, 1);
  assert.match(await refusal(() => picturesOf("lab-colour.tif")), "Lab colour");
  for (const colours of ["rgb", "grey"])
    assert.match(await refusal(() => picturesOf(`${colours}-and-two-more-channels.tif`)), "channels");
  const photo = readdirSync(`${faults}layouts/phone-photos`).find((name) => /\.heic$/i.test(name));
  assert.match(await refusal(() => picturesOf(`layouts/phone-photos/${photo}`)), "HEIC");
});

test.run();
