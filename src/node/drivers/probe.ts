// A program that prints which kind of adapter would open, as JSON.
import { fastestAdapter } from "./dawn.js";

const found = await fastestAdapter();
console.log(JSON.stringify(found ? { architecture: found.adapter.info.architecture } : null));
