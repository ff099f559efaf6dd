import { fileURLToPath } from "node:url";
import { runReferenceSuite } from "../train/reference-run.js";

const flags =
  "--epochs 5 --batch 6 --lr 0.02 --weight-decay 0.01 --augment none --validation 0 --sam-dropout 0 --precision f32";
const folder = fileURLToPath(new URL("../../../shared/reference/paired-vit", import.meta.url));

runReferenceSuite(folder, flags.split(" "), ["wide", "portable", "matrix"]);
