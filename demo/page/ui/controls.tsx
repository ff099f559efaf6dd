// Buttons and form controls. A control shows a value and reports a change; `bind` ties both to a signal.
import type { Signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

/** A control that is left empty has no value. */
export interface Bound<Value> {
  name: string;
  value: Value | undefined;
  onChange(this: void, value: Value | undefined): void;
}

type Labelled<Value> = Bound<Value> & { label: string; help?: string };

/** A value, or a value and the words for it. */
export type Choice = string | [value: string, text: string];

export function bind<State, Name extends keyof State & string>(
  state: Signal<State>,
  name: Name,
): Bound<NonNullable<State[Name]>> {
  return {
    name,
    value: state.value[name] ?? undefined,
    onChange: (value) => (state.value = { ...state.value, [name]: value }),
  };
}

interface ButtonProps {
  id?: string;
  primary?: boolean;
  /** Unlike a disabled button, one that is off keeps the focus. */
  off?: boolean;
  pressed?: boolean;
  /** Without it, the button submits its form. */
  onClick?(this: void): void;
  children: ComponentChildren;
}

export function Button({ id, primary, off, pressed, onClick, children }: ButtonProps): VNode {
  return (
    <button
      id={id}
      type={onClick ? "button" : "submit"}
      class={primary ? "primary" : undefined}
      aria-disabled={off}
      aria-pressed={pressed}
      onClick={(event) => (off ? event.preventDefault() : onClick?.())}
    >
      {children}
    </button>
  );
}

export function Form(props: { id: string; onSubmit(): void; children: ComponentChildren }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    props.onSubmit();
  };
  return (
    <form id={props.id} class="stack" onSubmit={submit}>
      {props.children}
    </form>
  );
}

function Field({ label, help, children }: { label: string; help?: string; children: VNode }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {help && <small>{help}</small>}
    </label>
  );
}

export function TextField(props: Labelled<string> & { placeholder?: string; pattern?: string }): VNode {
  const { label, help, value = "", onChange, ...attributes } = props;
  return (
    <Field label={label} help={help}>
      <input
        type="text"
        dir="auto"
        {...attributes}
        value={value}
        onInput={({ currentTarget }) => onChange(currentTarget.value || undefined)}
      />
    </Field>
  );
}

interface NumberProps extends Labelled<number> {
  /** The value is a share from 0 to 1, and is shown and typed in percent. */
  percent?: boolean;
  whole?: boolean;
  min?: number;
  /** What applies while it is empty. */
  usual?: number | string;
}

export function NumberField(props: NumberProps): VNode {
  const { label, help, name, value, onChange, percent, whole, min = 0, usual } = props;
  // Moving the point in the text is exact, where dividing would turn 99.9 into 0.9990000000000001.
  const shifted = (number: number, places: number): number => {
    const [digits, exponent] = number.toExponential().split("e");
    return percent ? Number(`${digits}e${Number(exponent) + places}`) : number;
  };
  // The field keeps its own text, since a half-typed "0.0" must not be tidied to "0".
  const [first] = useState(value);
  return (
    <Field label={percent ? `${label}, in percent` : label} help={help}>
      <input
        type="number"
        name={name}
        min={min}
        max={percent ? 100 : undefined}
        step={whole ? 1 : "any"}
        placeholder={typeof usual === "number" ? String(shifted(usual, 2)) : usual}
        defaultValue={first === undefined ? "" : String(shifted(first, 2))}
        onInput={({ currentTarget: input }) =>
          onChange(input.value === "" ? undefined : shifted(input.valueAsNumber, -2))
        }
      />
    </Field>
  );
}

function partsOf(choice: Choice): [value: string, text: string] {
  return typeof choice === "string" ? [choice, choice] : choice;
}

/** `empty` has the words for choosing nothing, if that is allowed. */
export function Select(props: Labelled<string> & { choices: Choice[]; empty?: string }): VNode {
  const { label, help, name, value = "", onChange, choices, empty } = props;
  return (
    <Field label={label} help={help}>
      <select
        name={name}
        value={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value || undefined)}
      >
        {empty && <option value="">{empty}</option>}
        {choices.map(partsOf).map(([each, text]) => (
          <option value={each}>{text}</option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox({ label, name, value = false, onChange }: Labelled<boolean>): VNode {
  return (
    <label class="inline">
      <input
        type="checkbox"
        name={name}
        checked={value}
        onChange={({ currentTarget }) => onChange(currentTarget.checked || undefined)}
      />
      {label}
    </label>
  );
}

/** The value lists those that are ticked, in the order of the choices. */
export function Checkboxes(props: Labelled<string[]> & { choices: Choice[] }): VNode | null {
  const { label, name, value = [], onChange } = props;
  const choices = props.choices.map(partsOf);
  const toggle = (toggled: string): void => {
    const ticked = choices
      .map(([each]) => each)
      .filter((each) => value.includes(each) !== (each === toggled));
    onChange(ticked.length > 0 ? ticked : undefined);
  };
  if (choices.length === 0) return null;
  return (
    <fieldset name={name} class="choices">
      <legend>{label}</legend>
      {choices.map(([each, text]) => (
        <label class="inline" key={each}>
          <input type="checkbox" value={each} checked={value.includes(each)} onChange={() => toggle(each)} />
          {text}
        </label>
      ))}
    </fieldset>
  );
}
