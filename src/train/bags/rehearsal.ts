// What `check` shows of a run on cases: some of their items, and how long encoding them all will take.
import { groupBy } from "../../collections.js";
import { itemsOf } from "../../data/bags/gather.js";
import type { ImageSource, Picture } from "../../data/dataset.js";
import { readInOrder } from "../../data/images/in-order.js";
import { sum } from "../../evaluate/cases.js";
import { preprocessingOf } from "../../evaluate/classifier.js";
import { PREDICTION_BATCH } from "../../evaluate/predictor.js";
import type { Device } from "../../gpu/device.js";
import { startingModel } from "../design.js";
import type { Estimate } from "../estimate.js";
import type { Plan } from "../plan.js";
import { BagEncoder } from "./bag-encoder.js";

const [MOST_ROWS, ITEMS_A_ROW] = [24, 8];

/** A row for each of a few training cases, class by class, with some of its items as they are cropped. */
export async function previewCases(plan: Plan): Promise<Picture[][]> {
  const { dataset, splits } = plan;
  const perClass = Math.max(1, Math.floor(MOST_ROWS / Math.max(dataset.classes.length, 3)));
  const shown = [...groupBy(splits.train, ({ label }) => label).values()].flatMap((own) =>
    spread(own, perClass),
  );
  const views = { names: ["evaluation" as const], preprocessing: preprocessingOf(plan) };
  const rows: Picture[][] = [];
  for (const items of itemsOf(shown.slice(0, MOST_ROWS))) {
    rows.push([]);
    for await (const { answer } of readInOrder(dataset.reader, spread(items, ITEMS_A_ROW), { views }))
      if ("pictures" in answer!) rows.at(-1)!.push(answer.pictures[0]);
  }
  return rows;
}

/** It counts the encoder alone, since a head takes a small share of that. */
export async function estimateEncoding(device: Device, plan: Plan): Promise<Estimate> {
  const { dataset } = plan;
  const before = device.memory.liveBytes;
  const encoder = new BagEncoder(device, await startingModel(device, plan, dataset.classes), dataset.reader);
  const cases = itemsOf(dataset.samples);
  const timed: ImageSource[] = cases.slice(0, PREDICTION_BATCH).flat().slice(0, PREDICTION_BATCH);
  try {
    // The first pass compiles the kernels.
    await encoder.encode([timed]);
    const started = performance.now();
    await encoder.encode([timed]);
    const seconds =
      ((performance.now() - started) / 1000 / timed.length) * sum(cases.map(({ length }) => length));
    return { secondsPerEpoch: 0, seconds, gpuBytes: device.memory.liveBytes - before, parts: 1 };
  } finally {
    encoder.dispose();
  }
}

function spread<Item>(items: Item[], count: number): Item[] {
  const stride = Math.ceil(items.length / count);
  return items.filter((_, at) => at % stride === 0);
}
