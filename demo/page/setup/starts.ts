// The three choices of model, and the settings that each stands for.
import { signal } from "@preact/signals";
import { AUTO } from "../../../src/train/auto.js";
import type { PageStart } from "../../../src/workflows/page.js";
import { TINY } from "../../tiny-recipe.js";
import type { Settings, StartChoice } from "../../worker/jobs/requests.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { embeddedModel } from "../embedded-model.js";
import { adapter } from "../engine.js";

export const MODEL_KINDS = ["recommended", "quick", "scratch"] as const;

export type ModelKind = (typeof MODEL_KINDS)[number];

export interface ModelChoice {
  /** The first that is on offer, by default. */
  kind?: ModelKind;
  /** A model's folder or one file of weights, in place of the page's own pretrained model. */
  ownStart?: PickedFile[];
  /** What a file of weights does not record, as `#heads=12`. It follows the file's name, as on the command line. */
  fileSettings?: string;
  /** For learning from scratch, in place of the recipe's own. */
  arch?: string;
}

/** The pretrained model that is in the page's own file. */
export const heldStart = signal<{ description: PageStart; blob: Blob }>();

export async function findHeldStart(): Promise<void> {
  heldStart.value = await embeddedModel<PageStart>();
}

/** The name that a run records as its `init`, if there is a pretrained model to start from. */
export function startNameOf({ ownStart, fileSettings = "" }: ModelChoice): string | undefined {
  // With the slash, no folder is taken for a word such as "none".
  return ownStart ? `${ownStart[0].path.split("/")[0]}${fileSettings}/` : heldStart.value?.description.name;
}

export function kindOf(choice: ModelChoice): ModelKind {
  return startNameOf(choice) ? (choice.kind ?? "recommended") : "scratch";
}

export function settingsOf(choice: ModelChoice): Settings {
  const [kind, init, { arch }] = [kindOf(choice), startNameOf(choice), choice];
  if (kind === "recommended") return { recipe: AUTO, init };
  if (kind === "quick") return { recipe: AUTO, init, freeze: "backbone" };
  if (arch || !adapter.value?.software) return { recipe: AUTO, init: "none", arch };
  // A browser's software adapter is too slow for any but the tiny model.
  return { recipe: { base: AUTO, architecture: TINY.architecture, imageSize: TINY.imageSize }, init: "none" };
}

export function startOf(choice: ModelChoice): StartChoice | undefined {
  const { ownStart, fileSettings = "" } = choice;
  if (kindOf(choice) === "scratch") return undefined;
  return ownStart
    ? { files: ownStart.map(({ path, blob }) => ({ path: path + fileSettings, blob })) }
    : heldStart.value;
}
