// What only Node has. Each export is kept working in later releases, so add with care.
export { decodeImage } from "./images/decode.js";
export { openDevice, type NodeDeviceOptions } from "./device.js";
export { readModel } from "./storage/model-folder.js";
