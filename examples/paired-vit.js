// Trains the paired ViT from a program: it learns from both images of each pair, and then needs only the first.
//   node paired-vit.js pairs.csv [MODEL]
// The sheet has the columns image, paired, label and group. With no MODEL, such as hf:facebook/dinov2-small, a
// small ViT starts from random weights.
import { train } from "lumengrad/node";

const [sheet, init = "none"] = process.argv.slice(2);

// Ctrl-C saves the run, and the same call resumes it.
const stop = new AbortController();
process.once("SIGINT", () => stop.abort());

function onEvent(event) {
  if (event.kind === "note") console.warn(event.text);
  if (event.kind === "epoch") console.log(`epoch ${event.epoch}`, event.losses);
}

const { model, epoch, test } = await train({
  data: [sheet],
  recipe: "small",
  init,
  alignment: "full",
  epochs: 4,
  test: 0.2,
  out: "runs/paired-vit",
  signal: stop.signal,
  onEvent,
});

console.log(`The model of epoch ${epoch} is in ${model}`);
console.log(`Accuracy on the held-out groups: ${test.accuracy.toFixed(3)}`);
