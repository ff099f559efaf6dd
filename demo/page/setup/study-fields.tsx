// What a study cross-validates and compares. Whether a model can take an objective is for the workflow to say.
import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { InputError } from "../../../src/errors.js";
import { ARCHITECTURE_NAMES } from "../../../src/models/families.js";
import { variantTitle } from "../../../src/report/titles.js";
import { OBJECTIVES } from "../../../src/train/objectives/index.js";
import type { Settings, StudyChoice } from "../../worker/jobs/requests.js";
import { bind, Checkboxes, type Choice, NumberField, Select } from "../ui/controls.js";

export interface StudyForm extends StudyChoice {
  /** The kind of thing that `compare` lists. */
  compared?: string;
}

interface Comparison {
  title: string;
  /** Entries of `compare`, and the words for them. */
  variants(settings: Settings): Choice[];
  /** The settings that the ticked variants take the place of. */
  replaces(compare: string[], settings: Settings): Settings;
}

const FOLDS = 5;

/** It names the run's own recipe, so the variant is the run's settings as they stand. */
function pretrained({ recipe }: Settings): string {
  return `pretrained=${recipe as string}`;
}

const COMPARISONS: Record<string, Comparison> = {
  objectives: {
    title: "ways to learn from pairs",
    variants: () =>
      Object.entries(OBJECTIVES).map(([name, { summary }]) => [name, `“${variantTitle(name)}” ${summary}`]),
    replaces: () => ({ alignment: undefined }),
  },
  models: {
    title: "models",
    // A page holds one starting model, so every other architecture starts from nothing.
    variants: (settings) => [
      ...(settings.init === "none" ? [] : [[pretrained(settings), "the pretrained model"] as Choice]),
      ...ARCHITECTURE_NAMES.map((name): Choice => [`${name}+scratch`, `${name}, from scratch`]),
    ],
    replaces: (compare, settings) => ({
      arch: undefined,
      freeze: undefined,
      ...(!compare.includes(pretrained(settings)) && { init: undefined }),
    }),
  },
};

export function StudyFields({ form, settings }: { form: Signal<StudyForm>; settings: Settings }): VNode {
  const { compared } = form.value;
  return (
    <>
      <div class="fields">
        <NumberField {...bind(form, "folds")} label="Folds" whole min={2} usual={FOLDS} />
        <NumberField {...bind(form, "seeds")} label="Seeds for each" whole min={1} usual={1} />
        <Select
          name="compared"
          label="Compare"
          empty="nothing: one kind of model"
          choices={Object.entries(COMPARISONS).map(([name, { title }]) => [name, title])}
          value={compared}
          onChange={(kind) => (form.value = { ...form.value, compared: kind, compare: undefined })}
        />
      </div>
      {compared && (
        <Checkboxes
          {...bind(form, "compare")}
          label="Choose two or more"
          choices={COMPARISONS[compared].variants(settings)}
        />
      )}
    </>
  );
}

export function studyOf(
  { compared, folds = FOLDS, seeds, compare }: StudyForm,
  settings: Settings,
): { study: StudyChoice; settings: Settings } {
  if (compared && (compare?.length ?? 0) < 2)
    throw new InputError("Tick two or more to compare, or compare nothing.");
  const replaced = compared ? COMPARISONS[compared].replaces(compare!, settings) : {};
  return {
    study: { folds, seeds, compare },
    settings: { ...settings, ...replaced },
  };
}

/** How many models a study trains, and how many runs on all of the data that is worth. */
export function sizeOf({ folds = FOLDS, seeds = 1, compare }: StudyForm): { models: number; runs: number } {
  const rounds = (compare?.length ?? 1) * seeds;
  return { models: folds * rounds, runs: (folds - 1) * rounds };
}
