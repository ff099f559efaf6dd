import { element } from "../dom.js";

/** Rows that each give something a class's name, added one at a time by the fieldset's button. */
export class PairList {
  private rows: { row: HTMLElement; from: HTMLInputElement; to: HTMLInputElement }[] = [];

  constructor(
    private readonly fieldset: HTMLFieldSetElement,
    private readonly from: Partial<HTMLInputElement>,
  ) {
    fieldset.querySelector("button")!.onclick = () => this.add({}).focus();
  }

  show(pairs: Record<string, string> = {}): void {
    for (const { row } of this.rows.splice(0)) row.remove();
    for (const [from, to] of Object.entries(pairs)) this.add({ value: from }, to);
  }

  /** A row that is left as it was added does not count. */
  pairs(): Record<string, string> | undefined {
    const used = this.rows.filter(({ from, to }) => from.value.trim() !== from.defaultValue || to.value);
    if (this.fieldset.disabled || used.length === 0) return undefined;
    return Object.fromEntries(used.map(({ from, to }) => [from.value, to.value]));
  }

  private add(given: { value?: string }, name = ""): HTMLInputElement {
    const from = element("input", { ...this.from, ...given });
    const to = element("input", { type: "text", value: name, ariaLabel: "Becomes", placeholder: "left out" });
    const row = element("div", { className: "pair" }, from, "→", to);
    this.fieldset.lastElementChild!.before(row);
    this.rows.push({ row, from, to });
    return from;
  }
}
