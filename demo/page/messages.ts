import { wordOptions } from "../../src/errors.js";
import { asControl } from "../controls.js";

const OUT_OF_MEMORY =
  /allocation failed|out[ _]?of[ _]?(device[ _])?memory|Invalid (typed )?array (buffer )?length/i;
const DEVICE_LOST = /GPU was lost|device (is|was) (lost|destroyed)|Instance reference no longer/i;

export function inPageTerms(text: string): string {
  return wordOptions(text, asControl).replace(/: lumengrad study .*/, ": choose “Cross-validate”.");
}

export function explain(error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  if (name === "InputError") return inPageTerms(message);
  if (name === "TooLargeError" || OUT_OF_MEMORY.test(message))
    return `Memory ran out. Close other tabs, or use a smaller model or batch, or the command line.\n${inPageTerms(message)}`;
  if (DEVICE_LOST.test(message))
    return "The browser lost its GPU, as it can after sleep or a driver's reset. What was saved is whole: resume, or try again.";
  return inPageTerms(message);
}
