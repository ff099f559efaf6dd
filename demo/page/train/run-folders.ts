// Each run's folders of images. They are never stored, so after a reload the user chooses them again.
import { signal } from "@preact/signals";
import { distinct } from "../../../src/collections.js";
import { InputError } from "../../../src/errors.js";
import type { RunEntry } from "../../worker/jobs/runs.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { type Folder, folderNameIn, renamed } from "../data/folder.js";
import { jobs, runJob } from "./activity.js";

/** By the run's id and the folder's name. */
const known = signal<Record<string, Folder | undefined>>({});

export function keepFolder({ id }: RunEntry, folder: Folder): void {
  known.value = { ...known.value, [`${id}/${folder.name}`]: folder };
}

function namesOf({ source, test = source }: RunEntry): string[] {
  return distinct([source, test].map(folderNameIn));
}

function isSample(run: RunEntry, name: string): boolean {
  return !!run.synthetic && name === folderNameIn(run.source);
}

/** The name of the next one to ask for. */
export function missingFolder(run: RunEntry): string | undefined {
  return namesOf(run).find((name) => !isSample(run, name) && !known.value[`${run.id}/${name}`]);
}

/** Those that are at hand, the one that it trained on first. */
export async function foldersAtHand(run: RunEntry): Promise<Folder[]> {
  const folders: Folder[] = [];
  for (const name of namesOf(run)) {
    const kept = known.value[`${run.id}/${name}`];
    if (kept) folders.push(kept);
    else if (isSample(run, name)) folders.push({ name, files: (await jobs.syntheticFolder()).files });
  }
  return folders;
}

export function foldersOfRun(run: RunEntry): Promise<Folder[]> {
  const missing = missingFolder(run);
  if (!missing) return foldersAtHand(run);
  throw new InputError(`This needs the images. Choose the folder ${missing} again, under the run's name.`);
}

export async function filesOfRun(run: RunEntry): Promise<PickedFile[]> {
  return (await foldersOfRun(run)).flatMap(({ files }) => files);
}

/** Takes a folder as the missing one, whatever it is called now. */
export async function supplyFolder(run: RunEntry, picked: Folder): Promise<void> {
  const folder = renamed(picked, missingFolder(run)!);
  if (folder.name !== folderNameIn(run.source)) return keepFolder(run, folder);
  await runJob("Recognising the images", async (tell) => {
    await jobs.confirmFolder(run.id, folder.files, tell);
    keepFolder(run, folder);
  });
}
