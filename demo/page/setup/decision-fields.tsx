import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import { bind, type Choice, NumberField, Select } from "../ui/controls.js";

const RULES: Choice[] = [
  ["sensitivity", "reach a sensitivity of…"],
  ["specificity", "reach a specificity of…"],
  ["youden", "balance the two (Youden)"],
  ["probability", "a probability of…"],
];
const USUAL_LEVEL = 0.9;

/** The class to find, its threshold, and when to answer "not sure". */
export function DecisionFields(props: { decision: Signal<DecisionOptions>; classes: string[] }): VNode {
  const { decision, classes } = props;
  const { positive, threshold } = decision.value;
  const [rule, written] =
    typeof threshold === "number" ? ["probability", threshold] : (threshold?.split("=") ?? []);
  const level = written === undefined ? undefined : Number(written);
  const setThreshold = (rule?: string, level: number = USUAL_LEVEL): void =>
    bind(decision, "threshold").onChange(
      rule === "probability" ? level : rule === "youden" ? rule : rule && `${rule}=${level}`,
    );
  return (
    <div class="fields">
      <Select
        name="positive"
        label="Class to find, such as the disease"
        empty="none in particular"
        choices={classes}
        value={positive}
        onChange={(chosen) => (decision.value = chosen ? { ...decision.value, positive: chosen } : {})}
      />
      {positive && (
        <Select
          name="rule"
          label="Threshold"
          empty="the likeliest class wins"
          choices={RULES}
          value={rule}
          onChange={(chosen) => setThreshold(chosen, level)}
        />
      )}
      {level !== undefined && (
        <NumberField
          name="level"
          label="… of"
          percent
          usual={USUAL_LEVEL}
          value={level}
          onChange={(typed) => setThreshold(rule, typed)}
        />
      )}
      {positive && (
        <NumberField {...bind(decision, "abstain")} label="Answers of “not sure”" percent usual={0} />
      )}
    </div>
  );
}
