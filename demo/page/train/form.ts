// A form's controls, by name, so that one piece of markup can serve in several forms.
import { byId, element } from "../dom.js";

/** A value, and the words for it. */
export type Choice = [value: string, text: string];

export class Form {
  readonly element: HTMLFormElement;

  constructor(id: string) {
    this.element = byId(id);
  }

  input(name: string): HTMLInputElement {
    return this.element.elements.namedItem(name) as HTMLInputElement;
  }

  select(name: string): HTMLSelectElement {
    return this.element.elements.namedItem(name) as HTMLSelectElement;
  }

  fieldset(name: string): HTMLFieldSetElement {
    return this.element.elements.namedItem(name) as HTMLFieldSetElement;
  }

  /** Nothing, for a control that is empty or does not apply. */
  text(name: string): string | undefined {
    return (new FormData(this.element).get(name) as string | null) || undefined;
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : Number(text);
  }

  /** One that does not apply is also disabled, so that it is not read and cannot hold up the form. */
  applies(name: string, applies: boolean): void {
    const control = this.input(name);
    control.disabled = (control.closest("label") ?? control).hidden = !applies;
  }

  /** It keeps its value, if that is still on offer. */
  offer(name: string, choices: Choice[]): void {
    const select = this.select(name);
    const { value: before } = select;
    select.replaceChildren(
      ...choices.map(([value, text]) => new Option(text, value, false, value === before)),
    );
  }

  /** Fills a fieldset with checkboxes, of which those that were ticked stay so. */
  offerSome(name: string, choices: Choice[]): void {
    const before = this.ticked(name) ?? [];
    const boxes = choices.map(([value, text]) => {
      const box = element("input", { type: "checkbox", value, checked: before.includes(value) });
      return element("label", { className: "inline" }, box, text);
    });
    this.fill(name, boxes);
  }

  /** Nothing, if none is. */
  ticked(name: string): string[] | undefined {
    const boxes = this.fieldset(name).querySelectorAll<HTMLInputElement>("input:checked:enabled");
    return boxes.length > 0 ? Array.from(boxes, ({ value }) => value) : undefined;
  }

  /** A fieldset with nothing in it does not apply. */
  fill(name: string, controls: HTMLElement[]): void {
    const fieldset = this.fieldset(name);
    fieldset.replaceChildren(...fieldset.querySelectorAll("legend"), ...controls);
    this.applies(name, controls.length > 0);
  }

  /** Of the controls with these names or in fieldsets that have them, or else of any. */
  onChange(react: () => void, names?: string[]): void {
    for (const target of names?.map((name) => this.input(name)) ?? [this.element])
      target.addEventListener("input", react);
  }

  onSubmit(react: () => void): void {
    this.element.onsubmit = (event) => {
      event.preventDefault();
      react();
    };
  }
}

export function asChoices(values: readonly string[]): Choice[] {
  return values.map((value) => [value, value]);
}
