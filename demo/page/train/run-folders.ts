import { distinct } from "../../../src/collections.js";
import { InputError } from "../../../src/errors.js";
import type { RunEntry } from "../../worker/jobs/runs.js";
import type { PickedFile } from "../../worker/picked-files.js";
import type { Activity } from "./activity.js";
import { type Folder, folderNameIn, renamed } from "./folder.js";

/** Each run's folders of images. They are never stored, so after a reload the user chooses them again. */
export class RunFolders {
  private readonly known = new Map<string, Folder>();

  constructor(private readonly activity: Activity) {}

  keep({ id }: RunEntry, folder: Folder): void {
    this.known.set(`${id}/${folder.name}`, folder);
  }

  /** The one that it trained on, if that is at hand. */
  async own(run: RunEntry): Promise<Folder | undefined> {
    const name = folderNameIn(run.source);
    if (run.synthetic) return { name, files: (await this.activity.jobs.syntheticFolder()).files };
    return this.known.get(`${run.id}/${name}`);
  }

  /** The name of the next one to ask for. */
  missing(run: RunEntry): string | undefined {
    const isMade = (name: string): boolean => !!run.synthetic && name === folderNameIn(run.source);
    return namesOf(run).find((name) => !isMade(name) && !this.known.has(`${run.id}/${name}`));
  }

  /** Takes a folder as the missing one, whatever it is called now. */
  async supply(run: RunEntry, picked: Folder): Promise<void> {
    const folder = renamed(picked, this.missing(run)!);
    if (folder.name !== folderNameIn(run.source)) return this.keep(run, folder);
    await this.activity.run("Recognising the images", async (tell) => {
      await this.activity.jobs.confirmFolder(run.id, folder.files, tell);
      this.keep(run, folder);
    });
  }

  async all(run: RunEntry): Promise<Folder[]> {
    const missing = this.missing(run);
    if (missing)
      throw new InputError(
        `This needs the images. Choose the folder ${missing} again, under the run's name.`,
      );
    const [, ...others] = namesOf(run);
    return [(await this.own(run))!, ...others.map((name) => this.known.get(`${run.id}/${name}`)!)];
  }

  async files(run: RunEntry): Promise<PickedFile[]> {
    return (await this.all(run)).flatMap(({ files }) => files);
  }
}

function namesOf({ source, test = source }: RunEntry): string[] {
  return distinct([source, test].map(folderNameIn));
}
