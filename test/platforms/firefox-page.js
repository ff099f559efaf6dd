// Runs in Firefox: trains on the files that firefox.js serves, with the page's own platform, and posts the losses.
import { readModel } from "../../demo/worker/model-files.ts";
import { browserPlatform } from "../../demo/worker/platform.ts";
import { openDevice } from "../../src/autograd/open-device.ts";
import { train } from "../../src/workflows/train.ts";

async function run() {
  const { paths, options } = await (await fetch("/job")).json();
  const picked = await Promise.all(
    paths.map(async (path) => ({ path, blob: await (await fetch(path)).blob() })),
  );
  const start = await readModel(picked.filter(({ path }) => path.startsWith("init/")));
  const device = await openDevice(await navigator.gpu.requestAdapter(), {
    core: "portable",
    precision: "f32",
  });
  const losses = [];
  const onEvent = (event) => event.kind === "epoch" && losses.push(event.losses);
  await train(browserPlatform({ picked, start: { name: "init", model: start } }), {
    ...options,
    data: "pairs.csv",
    init: "init",
    out: "run",
    device,
    onEvent,
  });
  return { browser: navigator.userAgent.split(" ").at(-1), losses };
}

run()
  .catch((error) => ({ error: `${error}\n${error.stack}` }))
  .then((result) => fetch("/result", { method: "POST", body: JSON.stringify(result) }));
