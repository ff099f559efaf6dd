import { InputError } from "../../../src/errors.js";
import { quoted } from "../../../src/phrases.js";
import type { RunState } from "../../worker/jobs/run-state.js";
import { percent, setText } from "../dom.js";
import { reportingTo } from "../messages.js";
import { DecisionFields } from "./decision-fields.js";
import { Form } from "./form.js";
import type { RunContext } from "./run-view.js";

/** Changes a finished run's positive class and threshold. */
export class DecisionStep {
  private readonly form = new Form("decision-form");
  private readonly fields = new DecisionFields(this.form);

  constructor(context: RunContext) {
    this.form.onSubmit(
      reportingTo("decision-error")(() => {
        const decision = this.fields.choice();
        if (!decision.positive) throw new InputError("Choose the class to find first.");
        return context.resume(context.run(), decision);
      }),
    );
  }

  show(run: RunState): void {
    this.fields.offer(run.outline?.classes ?? []);
    this.fields.show(run.decision);
    setText("decision-facts", describe(run));
  }
}

function describe({ study, decision: { positive, threshold: rule }, results }: RunState): string {
  const how = "It is chosen on the validation images, never on a test.";
  if (!positive)
    return `The likeliest class is the answer. To find one class with a threshold, name it. ${how}`;
  if (study && rule !== undefined)
    return `Each model has a threshold of its own for ${quoted(positive)}. ${how}`;
  const { threshold, validation } = results?.decision ?? {};
  if (threshold === undefined)
    return `The class to find is ${quoted(positive)}, and the likeliest class wins.`;
  const { sensitivity = null, specificity = null } = validation ?? {};
  const rates =
    sensitivity !== null && specificity !== null
      ? ` On the validation images, that gives a sensitivity of ${percent(sensitivity)} and a specificity of ${percent(specificity)}.`
      : "";
  return `The answer is ${quoted(positive)} once its probability reaches ${percent(threshold)}.${rates}`;
}
