// The workflows' steps, on this computer and with no listener.
import { SpillingCache } from "#dist/node/images/picture-cache.js";
import { nodePlatform } from "#dist/node/platform.js";
import { planRun } from "#dist/train/plan.js";
import * as data from "#dist/workflows/steps/data.js";
import * as design from "#dist/workflows/steps/design.js";
import { Job } from "#dist/workflows/steps/job.js";
import { encodeModel } from "#dist/models/io/model.js";

export const job = new Job(nodePlatform);

function jobWith({ memoryBudget, onProgress }) {
  const cache = memoryBudget === undefined ? {} : { newPictureCache: () => new SpillingCache(memoryBudget) };
  return new Job(
    { ...nodePlatform, ...cache },
    { onEvent: ({ kind, done, total }) => kind === "progress" && onProgress?.(done, total) },
  );
}

export const inspectData = (paths, options) => data.inspectData(jobWith(options), { paths }, options);
export const openDataset = (paths, options) => data.openDataset(jobWith(options), { paths }, options);
export const readDesign = (options) => design.readDesign(job, options);

export async function planFor(manifest, options) {
  const chosen = await readDesign(options);
  return planRun(chosen, await openDataset([manifest], design.needsOf(chosen)));
}

export async function writeModel(folder, model) {
  for (const [file, bytes] of encodeModel(model))
    await nodePlatform.storage.write(`${folder}/${file}`, bytes);
}
