// Puts a model into a page, as elements that the page's own script reads.
import type { Platform } from "../platform.js";

const MODEL_MARK = "<!-- the model -->";
/** A large model's base64 would be longer than a string can be. */
const PART_BYTES = 3 * 2 ** 20;

/** Only the script in the same page reads these elements, so their format needs no version. */
export async function withModel(
  platform: Platform,
  page: string,
  { description, bytes }: { description: object; bytes: Uint8Array },
): Promise<Uint8Array> {
  const elements: string[] = [];
  for (let start = 0; start < bytes.length; start += PART_BYTES) {
    const part = platform.base64(bytes.subarray(start, start + PART_BYTES));
    elements.push(`<script type="text/plain" class="weights">${part}</script>\n`);
  }
  // With no "<" left, no class's name can end the element.
  const json = JSON.stringify(description).replaceAll("<", "\\u003c");
  elements.push(`<script type="application/json" id="model">${json}</script>`);
  const [before, after] = page.split(MODEL_MARK);
  return new Uint8Array(await new Blob([before, ...elements, after]).arrayBuffer());
}
