// The model that a workflow wrote into this file, after the page's own script.
import { engine } from "./engine.js";

const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

export const CUT_SHORT = "This file is cut short. Copy it or export it again.";

/** Nothing, if the file has no part of one. */
export async function embeddedModel<Description>(): Promise<
  { description: Description; blob: Blob } | undefined
> {
  await parsed;
  const weights = document.querySelectorAll(".weights");
  if (weights.length === 0) return undefined;
  // The description comes last, so a file that has it whole has all its weights.
  const description = document.getElementById("model")?.textContent;
  if (!description?.endsWith("}")) throw new Error(CUT_SHORT);
  const parts: Blob[] = [];
  for (const part of weights) {
    parts.push(await engine.fromBase64(part.textContent));
    part.remove();
  }
  return { description: JSON.parse(description) as Description, blob: new Blob(parts) };
}
