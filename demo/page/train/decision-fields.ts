import type { DecisionOptions } from "../../../src/evaluate/operating-point.js";
import { asChoices, type Form } from "./form.js";

/** The controls of train/decision-fields.html: the positive class, its threshold, and when to abstain. */
export class DecisionFields {
  constructor(private readonly form: Form) {
    form.onChange(() => this.showWhatApplies(), ["positive", "rule"]);
  }

  offer(classes: string[]): void {
    this.form.offer("positive", [["", "none in particular"], ...asChoices(classes)]);
    this.showWhatApplies();
  }

  show({ positive = "", threshold = "", abstain }: DecisionOptions): void {
    const { form } = this;
    const [rule, level] = typeof threshold === "number" ? ["probability", threshold] : threshold.split("=");
    form.select("positive").value = positive;
    form.select("rule").value = rule;
    if (level) form.input("level").value = inPercent(Number(level));
    form.input("abstain").value = abstain ? inPercent(abstain) : "";
    this.showWhatApplies();
  }

  choice(): DecisionOptions {
    const { form } = this;
    const [rule, level] = [form.text("rule"), this.share("level")];
    const threshold = rule === "probability" ? level : level === undefined ? rule : `${rule}=${level}`;
    return { positive: form.text("positive"), threshold, abstain: this.share("abstain") || undefined };
  }

  private share(name: string): number | undefined {
    const percent = this.form.number(name);
    // Dividing would turn 99.9 into 0.9990000000000001.
    return percent && Number(`${percent}e-2`);
  }

  private showWhatApplies(): void {
    const { form } = this;
    const hasPositive = !!form.select("positive").value;
    form.applies("rule", hasPositive);
    form.applies("abstain", hasPositive);
    form.applies("level", hasPositive && !["", "youden"].includes(form.select("rule").value));
  }
}

function inPercent(share: number): string {
  return String(Number((100 * share).toPrecision(12)));
}
