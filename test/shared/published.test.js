import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertMessages, folderWith, options } from "../data/support.js";
import { inspectData } from "../support/jobs.js";

const data = fileURLToPath(new URL("../../../shared/data/", import.meta.url));

test("MILK10k's own two sheets give the pairs of the prepared manifest", async () => {
  const root = join(data, "skin-pairs");
  const common = { ...options, views: [] };
  const prepared = await inspectData([join(root, "test.csv")], common);
  const { dataset, problems } = await inspectData([join(root, "Metadata.csv")], {
    ...common,
    join: [join(root, "GroundTruth.csv")],
    root,
    columns: { image: "isic_id", group: "lesion_id" },
    oneHot: ["BCC", "NV"],
    pairedWhen: { image_type: "dermoscopic" },
    mapLabel: { BCC: "carcinoma", NV: "nevus" },
  });
  const linesOf = ({ samples }) =>
    samples.map(({ image, paired, label, group }) => [image.path, paired.path, label, group].join()).sort();
  assert.equal([problems, dataset.samples.length], [[], 240]);
  assert.equal(linesOf(dataset), linesOf(prepared.dataset));
});

test("each file that was once misread has one verdict, however many decode beside it", async () => {
  const verdicts = {
    "grey-and-two-more-channels.tif": /2 extra channels/,
    "half-missing.jpg": /truncated or damaged/,
    "lab-colour.tif": /Lab colour/,
    "odd-header-half-missing.jpg": /truncated or damaged/,
    "odd-header-whole.jpg": undefined,
    "rgb-and-two-more-channels.tif": /2 extra channels/,
  };
  const copies = Array.from({ length: 60 }, (_, copy) =>
    Object.keys(verdicts).map((name) => [`a/${100 + copy}-${name}`, name]),
  ).flat();
  const root = folderWith(
    Object.fromEntries(copies.map(([path, name]) => [path, readFileSync(join(data, "faults", name))])),
  );
  const { problems, dataset } = await inspectData([root], options);
  assertMessages(
    problems,
    copies.flatMap(([, name]) => verdicts[name] ?? []),
  );
  assert.is(dataset.samples.length, 60);
});

test("of pydicom's files, only the one with no image is refused", async () => {
  const { problems, dataset } = await inspectData([join(data, "formats", "dicom")], {
    ...options,
    unlabelled: true,
  });
  assertMessages(problems, [/rtplan\.dcm is a DICOM file with no image/]);
  assert.is(dataset.samples.length, 12);
});

test.run();
