import { InputError } from "../../../src/errors.js";
import { ARCHITECTURE_NAMES } from "../../../src/models/families.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import type { Settings, StudyChoice } from "../../worker/jobs/requests.js";
import { asChoices, type Choice, type Form } from "./form.js";

interface Comparison {
  title: string;
  variants: Choice[];
  /** The settings that the variants take the place of. */
  replaces?: Settings;
}

const COMPARISONS: Record<string, Comparison> = {
  nothing: { title: "nothing: one kind of model", variants: [] },
  alignments: {
    title: "ways to learn from pairs",
    variants: Object.entries(OBJECTIVES).map(([name, { summary }]) => [name, `“${name}” ${summary}`]),
    replaces: { alignment: undefined },
  },
  architectures: {
    // A page holds one starting model, and that has one architecture.
    title: "architectures, from random weights",
    variants: asChoices(ARCHITECTURE_NAMES),
    replaces: { arch: undefined, init: "none", freeze: undefined },
  },
};

/** The controls of train/study-fields.html. */
export class StudyFields {
  constructor(private readonly form: Form) {
    form.offer(
      "compared",
      Object.entries(COMPARISONS).map(([name, { title }]) => [name, title]),
    );
    const offerVariants = (): void => form.offerSome("variants", this.comparison().variants);
    form.onChange(offerVariants, ["compared"]);
    offerVariants();
  }

  /** `heldOut` is the share of the data that is its own test part, which no fold may train on. */
  choice(settings: Settings, heldOut: number): { study: StudyChoice; settings: Settings } {
    const { variants, replaces } = this.comparison();
    const compare = this.form.ticked("variants");
    if (variants.length > 0 && (compare?.length ?? 0) < 2)
      throw new InputError("Tick two or more to compare, or compare nothing.");
    return {
      study: { folds: this.form.number("folds"), compare },
      settings: { ...settings, ...replaces, test: settings.test || heldOut || undefined },
    };
  }

  /** How many models it trains, and how many runs on all of the data that is worth. */
  size(): { models: number; runs: number } {
    const [folds, variants] = [this.form.number("folds") ?? 2, this.form.ticked("variants")?.length ?? 1];
    return { models: folds * variants, runs: (folds - 1) * variants };
  }

  private comparison(): Comparison {
    return COMPARISONS[this.form.select("compared").value];
  }
}
