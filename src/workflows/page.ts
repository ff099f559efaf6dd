import { z } from "zod";
import { InputError, option } from "../errors.js";
import { packModel, type PackedDescription } from "../models/io/packed.js";
import { isLocalModel } from "../models/start.js";
import { TRAINER_PAGE } from "./outputs/kinds.js";
import { outputOptions, Outputs } from "./outputs/outputs.js";
import type { Platform } from "./platform.js";
import { withModel } from "./steps/embedding.js";
import { checkOptions, Job, jobOptions, pathOption } from "./steps/job.js";

const pageOptions = z.strictObject({
  /** The page to write. */
  out: pathOption.regex(/\.html?$/i, "must end in .html, or a browser will not open it as a page"),
  /** The model that its runs start from: a model's or a run's folder, `hf:OWNER/NAME`, `pretrained` or `none`. */
  init: pathOption.optional(),
  ...outputOptions,
  ...jobOptions,
});

export type PageOptions = z.input<typeof pageOptions>;

export interface ExportedPage {
  path: string;
  bytes: number;
}

/** `trainerPage` gives the page that trains, as built, with a mark where a model goes. */
export type PagePlatform = Platform & { trainerPage(): Promise<string> };

/** What the page is told of the starting model in it. `name` is what its runs record as their `init`. */
export type PageStart = PackedDescription & { name: string };

/** A page can download nothing, and a few hundred images are too few to learn from scratch, so it holds this by default. */
const USUAL_START = "hf:facebook/dinov2-small";

/** No folder's name gets into the page. It ends as a folder's does, so that it is taken for no word such as "none". */
const LOCAL_START = "a pretrained model/";

/** Writes the page that checks, trains, scores and reports as one file, which needs no network. */
export async function exportPage(platform: PagePlatform, given: PageOptions): Promise<ExportedPage> {
  const { out, force, ...options } = checkOptions(pageOptions, given);
  const outputs = new Outputs(platform, { force, model: options.init });
  const output = { path: out, kind: TRAINER_PAGE, option: "out" };
  await outputs.claim([output]);
  const page = await buildPage(platform, options);
  options.signal?.throwIfAborted();
  await outputs.write(output, page);
  return { path: out, bytes: page.length };
}

export async function buildPage(
  platform: PagePlatform,
  options: Omit<PageOptions, "out" | "force">,
): Promise<Uint8Array> {
  const job = new Job(platform, options);
  const isUsual = (options.init ?? "pretrained") === "pretrained";
  const init = isUsual ? USUAL_START : options.init!;
  const page = await platform.trainerPage();
  if (init === "none") return new TextEncoder().encode(page);
  const model = await job.readModel(init).catch((cause: Error) => {
    if (!isUsual || !(cause instanceof InputError)) throw cause;
    throw new InputError(
      `${cause.message}\nThat is the page's pretrained model. For a page without one, use ${option("init", "none")}.`,
      { cause, option: "init" },
    );
  });
  const { description, bytes } = packModel(model);
  const start: PageStart = { ...description, name: isLocalModel(init) ? LOCAL_START : init };
  return withModel(platform, page, { description: start, bytes });
}
