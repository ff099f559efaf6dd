import { byId } from "./dom.js";

/** The library advises in the command line's flags. These say the same in the page's terms. */
const IN_THE_PAGE: [RegExp, string][] = [
  [/Say which to use with --column .*/g, "Rename the columns in the sheet."],
  [/pass --column group=NAME/g, 'rename it "group"'],
  [/Train again with a lower --lr.*/g, "Start again with a lower learning rate."],
  [/(With|a smaller) --batch/g, "$1 batch"],
  [/ If it (ran|was made) in mixed precision.*/g, " Its weights may be damaged."],
];
const OUT_OF_MEMORY =
  /allocation failed|out[ _]?of[ _]?(device[ _])?memory|Invalid (typed )?array (buffer )?length/i;
const DEVICE_LOST = /GPU was lost|device (is|was) (lost|destroyed)|Instance reference no longer/i;

export function inPageTerms(text: string): string {
  return IN_THE_PAGE.reduce((reworded, [advice, instead]) => reworded.replace(advice, instead), text);
}

export function explain(error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  if (name === "InputError") return inPageTerms(message);
  if (name === "TooLargeError" || OUT_OF_MEMORY.test(message))
    return `Memory ran out. Close other tabs, or use a smaller model or batch, or the command line.\n${message}`;
  if (DEVICE_LOST.test(message))
    return "The browser lost its GPU, as it can after sleep or a driver's reset. What was saved is whole: resume, or try again.";
  return inPageTerms(message);
}

/** Wraps a handler, so that its failure shows in a notice and its next attempt clears that. */
export function reportingTo(notice: string) {
  return <Inputs extends unknown[]>(work: (...inputs: Inputs) => unknown) =>
    (...inputs: Inputs): void => {
      byId(notice).textContent = "";
      const attempt = async (): Promise<unknown> => await work(...inputs);
      attempt().catch((error: unknown) => {
        byId(notice).textContent = explain(error);
        byId(notice).scrollIntoView({ block: "nearest" });
      });
    };
}
