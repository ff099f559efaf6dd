// The three choices of model, and behind them every setting of a recipe.
import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { ARCHITECTURE_NAMES } from "../../../src/models/families.js";
import { declarationsOf } from "../../../src/options.js";
import { RECIPES } from "../../../src/train/named-recipes.js";
import { recipeOptions } from "../../../src/workflows/steps/design.js";
import { controlName } from "../../controls.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { bind, Select, TextField } from "../ui/controls.js";
import { DeclaredFields } from "../ui/declared-fields.js";
import { PickButton } from "../ui/files.js";
import { Fold } from "../ui/parts.js";
import type { Draft } from "./draft.js";
import type { LiveCheck } from "./live-check.js";
import { kindOf, MODEL_KINDS, type ModelChoice, type ModelKind, startNameOf } from "./starts.js";

const WORDS: Record<ModelKind, [title: string, text: string]> = {
  recommended: ["Recommended", "Adapts a pretrained model, as much or as little as suits your images."],
  quick: ["Quick", "Trains only that model's last layer. The fastest, and good for small sets."],
  scratch: ["From scratch", "Starts from nothing, and so needs many thousands of images."],
};

const SETTINGS = declarationsOf(recipeOptions).filter(
  ({ name }) => !["recipe", "init", "arch", "sizedFor"].includes(name),
);
const USUAL = ["epochs", "test", "validation", "imageSize", "batch", "lr", "freeze", "alignment", "seed"];
export const usualSettings = USUAL.map((name) => SETTINGS.find((each) => each.name === name)!);
const rareSettings = SETTINGS.filter(({ name }) => !USUAL.includes(name));

export function ModelChoices({ model }: { model: Signal<ModelChoice> }): VNode {
  const start = startNameOf(model.value)?.split("/").findLast(Boolean);
  return (
    <div class="stack tight">
      <div class="model-choices" role="radiogroup" aria-label="Model">
        {MODEL_KINDS.map((kind) => (
          <label>
            <input
              type="radio"
              name="kind"
              value={kind}
              checked={kind === kindOf(model.value)}
              disabled={!start && kind !== "scratch"}
              onChange={() => bind(model, "kind").onChange(kind)}
            />
            <strong>{WORDS[kind][0]}</strong>
            <span class="hint">{WORDS[kind][1]}</span>
          </label>
        ))}
      </div>
      <p id="start-facts" class="hint">
        {start
          ? `The first two start from ${start}.`
          : "This page holds no pretrained model. For the first two, open one under More settings."}
      </p>
    </div>
  );
}

export function SettingsFields(props: { draft: Draft; decided: LiveCheck["decided"] }): VNode {
  const [{ model, changes }, decided] = [props.draft, props.decided];
  const startFrom = (ownStart: PickedFile[]): void => void (model.value = { ownStart });
  return (
    <>
      <fieldset class="row">
        <legend>Start from a pretrained model of your own: lumengrad's, timm's or Transformers'</legend>
        <PickButton id="start-folder" folder onPick={startFrom}>
          Open its folder
        </PickButton>
        <PickButton id="start-file" accept=".pth,.pt,.bin,.ckpt,.safetensors,.torch,.tar" onPick={startFrom}>
          Open a file of weights
        </PickButton>
      </fieldset>
      <div class="fields">
        {model.value.ownStart?.length === 1 && (
          <TextField
            {...bind(model, "fileSettings")}
            label="What the file does not record"
            pattern="(#[a-z]+=[^#\/\\]*)+"
            placeholder="such as #heads=12#mean=0.5"
          />
        )}
        <Select
          name="recipe"
          label={controlName("recipe")}
          empty="automatic"
          choices={[...RECIPES.keys()]}
          value={changes.value.recipe as string | undefined}
          onChange={bind(changes, "recipe").onChange}
        />
        {kindOf(model.value) === "scratch" && (
          <Select
            {...bind(model, "arch")}
            label="Architecture"
            empty="automatic"
            choices={[...ARCHITECTURE_NAMES]}
          />
        )}
      </div>
      <DeclaredFields of={usualSettings} values={changes} decided={decided} />
      <Fold id="rare-settings" title="Every other setting">
        <DeclaredFields of={rareSettings} values={changes} decided={decided} />
      </Fold>
    </>
  );
}
