import { join, relative } from "node:path";
import sharp from "sharp";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { boxText } from "#dist/data/images/boxes.js";
import { inspectData } from "../support/jobs.js";
import { assertMessages, folderWith, options, pattern, pictureOf, png } from "./support.js";

const [RED, GREEN, YELLOW, WHITE] = [
  [255, 0, 0],
  [0, 255, 0],
  [255, 255, 0],
  [255, 255, 255],
];
const maskLabel = { "#FF0000": "adenoma", "#0f0": "hyperplastic" };
const image = png(pattern(120, 90));

/** Each patch is [colour, x, y, width, height]. */
function painted(...patches) {
  const covers =
    (x, y) =>
    ([, left, top, width, height]) =>
      x >= left && x < left + width && y >= top && y < top + height;
  return png(pictureOf(120, 90, (x, y) => patches.find(covers(x, y))?.[0] ?? [0, 0, 0]));
}
const asJpeg = (mask) => sharp(mask).jpeg({ quality: 60 }).toBuffer();

async function read(files, { data = "images", masks = "masks", ...reading } = {}) {
  const root = folderWith(files);
  const { dataset, ...inspection } = await inspectData([join(root, data)], {
    ...options,
    masks: join(root, masks),
    ...reading,
  });
  const lesions = dataset.samples.map(({ label, image }) => `${label} ${boxText(image.box)}`);
  return { ...dataset, ...inspection, lesions };
}

test("a JPEG mask gives a sample for each lesion, touching ones apart, and none for specks", async () => {
  const lesions = [
    [RED, 11, 9, 30, 21],
    [GREEN, 41, 13, 25, 31],
    [RED, 90, 61, 30, 29],
  ];
  const mask = await asJpeg(painted(...lesions, [GREEN, 20, 70, 3, 3], [RED, 5, 50, 40, 2]));
  const { samples, problems, warnings } = await read(
    { "images/1.png": image, "masks/1.jpeg": mask },
    { maskLabel },
  );
  assert.equal([problems, samples.map(({ label }) => label)], [[], ["adenoma", "hyperplastic", "adenoma"]]);
  for (const [at, [, ...expected]] of lesions.entries()) {
    const found = Object.values(samples[at].image.box);
    assert.ok(
      found.every((value, side) => Math.abs(value - expected[side]) <= 2),
      `${found} is not near ${expected}`,
    );
  }
  assert.is(new Set(samples.map(({ group }) => group)).size, 1);
  assert.match(warnings.join(), /Ignored specks/);
});

test("a colour with no class is asked about, and may be left out", async () => {
  const files = {
    "images/1.png": image,
    "masks/1_mask.jpg": await asJpeg(painted([RED, 8, 8, 24, 24], [YELLOW, 64, 48, 32, 32])),
  };
  assertMessages((await read(files, { maskLabel })).problems, [
    /the region at 64,48,32,32 has the colour #ffff00.*‹maskLabel: #ffff00=NAME›/,
  ]);
  assert.equal((await read(files, { maskLabel: { ...maskLabel, "#ffff00": "" } })).lesions, [
    "adenoma 8,8,24,24",
  ]);
});

test("masks that number their classes are read exactly", async () => {
  const grey = (level) => [level, level, level];
  const files = (third) => ({
    "images/1.png": image,
    "masks/1.png": painted([grey(1), 1, 2, 9, 9], [grey(third), 10, 2, 9, 9]),
  });
  const numbers = { maskLabel: { "#010101": "a", "#020202": "b" } };
  assert.equal((await read(files(2), numbers)).lesions, ["a 1,2,9,9", "b 10,2,9,9"]);
  assertMessages((await read(files(3), numbers)).problems, [/#030303, which has no class/]);
});

test("with no colours named, a lesion has its image's class, and masks may lie beside the images", async () => {
  const { lesions, found, skipped, warnings } = await read(
    {
      "benign/1.png": image,
      "benign/1_mask.png": painted([WHITE, 0, 0, 10, 10]),
      "benign/1_mask_1.png": painted([WHITE, 50, 50, 10, 10]),
      "malignant/1.png": png(pictureOf(120, 90, () => RED)),
      "malignant/1_mask.png": painted([[1, 1, 1], 5, 6, 7, 8]),
      "normal/1.png": png(pictureOf(120, 90, () => GREEN)),
      "normal/1_mask.png": painted(),
    },
    { data: ".", masks: "." },
  );
  assert.equal(
    [lesions, found, skipped],
    [["benign 0,0,10,10", "benign 50,50,10,10", "malignant 5,6,7,8"], 4, 1],
  );
  assert.match(warnings.join(), /1 image with no lesion in the mask: \S+normal.1\.png/);
});

test("beside class numbers, 255 marks pixels to ignore, in every mask of the set", async () => {
  const { lesions, skipped, readings } = await read({
    "images/a/1.png": image,
    "images/a/2.png": png(pictureOf(120, 90, () => RED)),
    "masks/1.png": painted([[1, 1, 1], 10, 10, 8, 9], [WHITE, 8, 8, 12, 13], [[3, 3, 3], 50, 50, 6, 6]),
    "masks/2.png": painted([WHITE, 0, 0, 120, 10]),
  });
  assert.equal([lesions, skipped], [["a 10,10,8,9", "a 50,50,6,6"], 1]);
  assert.match(readings[1], "the lesions are 1, 3, and 255 marks pixels to ignore");
});

test("any other dim patch beside a bright one is asked about", async () => {
  const files = {
    "images/a/1.png": image,
    "masks/1.png": painted([[100, 100, 100], 10, 10, 8, 9], [WHITE, 0, 80, 120, 10]),
  };
  assertMessages((await read(files)).problems, [/‹maskLabel: '#646464=\*'› ‹maskLabel: '#ffffff='›/]);
  assert.equal((await read(files, { maskLabel: { "#646464": "*", "#ffffff": "" } })).lesions, [
    "a 10,10,8,9",
  ]);
});

test("masks below the images' folder are not taken for images, however its path is written", async () => {
  const root = folderWith({ "1.png": image, "masks/1.png": painted([RED, 1, 1, 6, 6]) });
  const { found } = await inspectData([relative(".", root)], {
    ...options,
    masks: join(root, "masks"),
    maskLabel,
  });
  assert.is(found, 1);
});

test("a mask that is missing, unreadable or of another size is a problem in its row", async () => {
  const mask = painted([RED, 1, 1, 6, 6]);
  const files = {
    "1.png": image,
    "2.png": image,
    "3.png": png(pattern(9, 9)),
    "masks/2.png": "",
    "masks/3.png": mask,
  };
  const { problems } = await read(
    { ...files, "data.csv": "image\n1.png\n2.png\n3.png" },
    { data: "data.csv", maskLabel },
  );
  assertMessages(problems, [
    /row 2 .* no mask below/,
    /row 3 .* its mask \S+ is empty/,
    /row 4: \S+ is 9×9 .* its mask \S+ is 120×90/,
  ]);
});

test.run();
