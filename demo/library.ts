// `lumengrad/browser`: the jobs, for a page of one's own. The build bundles this folder's platform with it.
import { openDevice } from "../src/autograd/open-device.js";
import { option } from "../src/errors.js";
import { jobsOn, type BrowserFile, type OpenJobs } from "../src/workflows/jobs.js";
import { requestAdapter } from "./worker/device.js";
import { readModel } from "./worker/model-files.js";
import type { PickedFile } from "./worker/picked-files.js";
import { browserPlatform } from "./worker/platform.js";
import { browserStorage, filesBelow, keysBelow } from "./worker/storage.js";

function picked(files: Iterable<BrowserFile>): PickedFile[] {
  return Array.from(files, (file) =>
    "blob" in file ? file : { path: file.webkitRelativePath || file.name, blob: file },
  );
}

export const openJobs: OpenJobs = async ({ files, start }) => {
  const model = start && ("weights" in start ? start : await readModel(picked(start)));
  const platform = browserPlatform({ picked: picked(files), start: model && { name: "start", model } });
  return {
    ...jobsOn({
      ...platform,
      wordOption: option,
      predictorPage: async () => (await fetch(new URL("../export/template.html", import.meta.url))).text(),
      openDevice: async ({ core, precision }) => openDevice(await requestAdapter(), { core, precision }),
    }),
    filesIn: filesBelow,
    async remove(folder) {
      for (const key of await keysBelow(folder)) await browserStorage.remove(key);
    },
  };
};
