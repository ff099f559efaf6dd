export { LOSS_NAMES } from "../train/objectives/index.js";
