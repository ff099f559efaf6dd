import { InputError } from "../../../src/errors.js";
import { ARCHITECTURE_NAMES, architectureOf, readsClassToken } from "../../../src/models/families.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import type { Settings, StudyChoice } from "../../worker/jobs/requests.js";
import type { Choice, Form } from "./form.js";

interface Comparison {
  title: string;
  /** Entries of `compare`, and the words for them. */
  variants: Choice[];
  /** The settings that the ticked variants take the place of. */
  replaces?(compare: string[]): Settings;
  /** An entry, changed so that it can train under these settings. */
  fitted?(entry: string, settings: Settings): string;
}

/** A starting model always trains by this recipe, so the entry is the run's settings as they stand. */
const PRETRAINED = "pretrained=robust";

const COMPARISONS: Record<string, Comparison> = {
  nothing: { title: "nothing: one kind of model", variants: [] },
  alignments: {
    title: "ways to learn from pairs",
    variants: Object.entries(OBJECTIVES).map(([name, { summary }]) => [name, `“${name}” ${summary}`]),
    replaces: () => ({ alignment: undefined }),
  },
  models: {
    title: "models",
    // A page holds one starting model, so every other architecture starts from nothing.
    variants: [
      [PRETRAINED, "the starting model"],
      ...ARCHITECTURE_NAMES.map((name): Choice => [`${name}+scratch`, `${name}, from random weights`]),
    ],
    replaces: (compare) => ({
      arch: undefined,
      freeze: undefined,
      ...(!compare.includes(PRETRAINED) && { init: undefined }),
    }),
    // A finished run's alignment cannot be changed here, so a model that cannot take it does without.
    fitted: (entry, { alignment = "none" }) =>
      OBJECTIVES[alignment].needsTokens && entry !== PRETRAINED && !takesTokenAlignments(entry)
        ? `${entry}+none`
        : entry,
  },
};

function takesTokenAlignments(entry: string): boolean {
  const [name] = entry.split("+");
  return readsClassToken(architectureOf({ architecture: { name }, imageSize: 224 }));
}

/** The controls of train/study-fields.html. */
export class StudyFields {
  private hasStart = false;

  constructor(private readonly form: Form) {
    form.offer(
      "compared",
      Object.entries(COMPARISONS).map(([name, { title }]) => [name, title]),
    );
    form.onChange(() => this.offerVariants(), ["compared"]);
    this.offerVariants();
  }

  /** Offers the starting model as a variant, if these settings have one. */
  follow({ init }: Settings): void {
    if (this.hasStart === (init !== "none")) return;
    this.hasStart = !this.hasStart;
    this.offerVariants();
  }

  /** `heldOut` is the share of the data that is its own test part, which no fold may train on. */
  choice(settings: Settings, heldOut: number): { study: StudyChoice; settings: Settings } {
    const { form } = this;
    const [comparison, compare] = [this.comparison(), form.ticked("variants")];
    if (comparison.variants.length > 0 && (compare?.length ?? 0) < 2)
      throw new InputError("Tick two or more to compare, or compare nothing.");
    const entries = compare?.map((entry) => comparison.fitted?.(entry, settings) ?? entry);
    return {
      study: { folds: form.number("folds"), seeds: form.number("seeds"), compare: entries },
      settings: {
        ...settings,
        ...comparison.replaces?.(compare!),
        test: settings.test || heldOut || undefined,
      },
    };
  }

  /** How many models it trains, and how many runs on all of the data that is worth. */
  size(): { models: number; runs: number } {
    const { form } = this;
    const folds = form.number("folds") ?? 2;
    const rounds = (form.ticked("variants")?.length ?? 1) * (form.number("seeds") ?? 1);
    return { models: folds * rounds, runs: (folds - 1) * rounds };
  }

  /** What a time that was scaled up from one model's leaves out. */
  caveat(): string {
    return this.form.ticked("variants") ? " Variants that are larger or read more images take longer." : "";
  }

  private offerVariants(): void {
    const offered = this.comparison().variants.filter(([entry]) => this.hasStart || entry !== PRETRAINED);
    this.form.offerSome("variants", offered);
  }

  private comparison(): Comparison {
    return COMPARISONS[this.form.select("compared").value];
  }
}
