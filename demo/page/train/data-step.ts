import type { Remote } from "comlink";
import { counted } from "../../../src/phrases.js";
import type { Jobs } from "../../worker/jobs/main.js";
import type { DataChoice, RunRequest } from "../../worker/jobs/requests.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { byId, setText } from "../dom.js";
import { reportingTo } from "../messages.js";
import { onPick } from "../picking.js";
import { UNANSWERED } from "./column-questions.js";
import { DataFields } from "./data-fields.js";
import { type Folder, folderOf } from "./folder.js";
import { Form } from "./form.js";

/** No path is a slash alone. */
const NO_SHEET = "/";

/** A new run's folder, how to read it, and which of its sheets is a test. */
export class DataStep {
  readonly form = new Form("data-form");
  private readonly fields = new DataFields(this.form);
  private synthetic = false;

  /** `onChange` is called when what was checked is no longer what is chosen. */
  constructor(
    private readonly jobs: Remote<Jobs>,
    private readonly onChange: () => void,
  ) {
    const guarded = reportingTo("data-error");
    onPick(
      "data-folder",
      guarded((files) => this.take(files, false)),
    );
    byId("use-synthetic").onclick = guarded(async () => {
      const { files, test } = await jobs.syntheticFolder();
      await this.take(files, true);
      this.form.select("testOn").value = test.data[0];
      byId("check").focus();
    });
    this.form.onChange(() => this.changed(), ["dataFields"]);
  }

  get folder(): Folder | undefined {
    return this.fields.folder;
  }

  source(): DataChoice {
    return this.fields.choice();
  }

  choice(): Pick<RunRequest, "source" | "test" | "synthetic"> {
    const [source, sheet = NO_SHEET] = [this.source(), this.form.text("testOn")];
    // A test sheet needs no split, and its paired images are not read.
    const { split, paired, ...column } = source.column ?? {};
    const test = sheet === NO_SHEET ? undefined : { ...source, data: [sheet], column };
    return { source, test, synthetic: this.synthetic };
  }

  private async take(files: PickedFile[], synthetic: boolean): Promise<void> {
    const folder = folderOf(files);
    this.fields.show(folder, await this.jobs.contentsOf(files));
    this.synthetic = synthetic;
    const own = `${folder.name} has ${counted(files.length, "file")}.`;
    setText(
      "data-facts",
      synthetic ? "Generated pairs of two classes. Nothing in them comes from a patient." : own,
    );
    byId("data-folder").parentElement!.classList.remove("primary");
    byId("check-row").hidden = false;
    this.changed();
  }

  private changed(): void {
    const sheets = this.fields.spareSheets();
    this.form.offer("testOn", [UNANSWERED, [NO_SHEET, "no other sheet"], ...sheets]);
    this.form.applies("testOn", sheets.length > 0);
    this.onChange();
  }
}
