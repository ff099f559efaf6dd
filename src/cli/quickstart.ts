// What `npm start` runs: the real commands, on generated data.
import { join } from "node:path";
import { writeSyntheticData } from "../node/synthetic.js";
import { runCommand } from "./program.js";
import { say } from "./progress.js";

const folder = join("runs", "synthetic");
const [run, unseen] = [join(folder, "run"), join(folder, "unseen")];

say(
  `Generating synthetic image pairs in ${folder}. They show that training works, and nothing about medicine.`,
);
const manifest = await writeSyntheticData(join(folder, "data"), { count: 256, seed: 0 });
const unseenManifest = await writeSyntheticData(unseen, { count: 8, seed: 1 });

for (const command of [
  ["train", manifest, "--recipe", "small", "--epochs", "6", "--batch", "16", "--out", run],
  ["evaluate", join(run, "model"), unseenManifest],
  ["predict", join(run, "model"), join(unseen, "image")],
]) {
  say(`\n$ npx lumengrad ${command.join(" ")}`);
  process.exitCode = await runCommand(command);
  if (process.exitCode !== 0) break;
}
if (process.exitCode === 0) say(`\nThe model, trained on synthetic pairs, is in ${join(run, "model")}`);
