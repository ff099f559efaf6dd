// Controls that are made from the options' declarations, as the command line's flags are.
import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { z } from "zod";
import type { Declaration } from "../../../src/options.js";
import { capitalised } from "../../../src/report/wording.js";
import { controlName, isShare } from "../../controls.js";
import { bind, type Bound, Checkbox, Checkboxes, NumberField, Select, TextField } from "./controls.js";

/** One that is left empty is left out of the job, which then decides it. `decided` shows how, where that is known. */
export function DeclaredFields<Values extends object>(props: {
  of: Declaration[];
  values: Signal<Values>;
  decided?: Record<string, string | undefined>;
}): VNode {
  const values = props.values as Signal<Record<string, unknown>>;
  return (
    <div class="fields">
      {props.of.map((declared) => (
        <DeclaredField
          key={declared.name}
          declared={declared}
          bound={bind(values, declared.name)}
          decided={props.decided?.[declared.name]}
        />
      ))}
    </div>
  );
}

function DeclaredField(props: {
  declared: Declaration;
  bound: Bound<unknown>;
  decided?: string;
}): VNode | null {
  const { declared, bound, decided } = props;
  const usual = decided ? `automatic: ${decided}` : "automatic";
  const { name, forms, choices, help, helpOff } = declared;
  const [form] = forms;
  const common = { ...(bound as Bound<never>), label: controlName(name), help: help && capitalised(help) };
  if (form instanceof z.ZodRecord) return null;
  if (choices && form instanceof z.ZodArray) return <Checkboxes {...common} choices={choices} />;
  if (choices) return <Select {...common} choices={choices} empty={usual} />;
  if (form instanceof z.ZodBoolean && declared.section === "Reading data")
    return <Checkbox {...common} label={`${common.label}: ${help}`} />;
  if (form instanceof z.ZodBoolean) {
    return (
      <Select
        {...common}
        help={undefined}
        empty={usual}
        choices={[
          ["true", help ?? "yes"],
          ["false", helpOff ?? "no"],
        ]}
        value={(bound.value as boolean | undefined)?.toString()}
        onChange={(text) => bound.onChange(text && text === "true")}
      />
    );
  }
  if (form instanceof z.ZodNumber && forms.length === 1)
    return <NumberField {...common} percent={isShare(name)} whole={form.isInt} usual={usual} />;
  return (
    <TypedField
      {...common}
      placeholder={usual}
      schema={declared.schema}
      isList={form instanceof z.ZodArray || form instanceof z.ZodTuple}
    />
  );
}

/** For a word, a number or a list with commas. Digits are a number, unless the option takes them as text. */
function TypedField(
  props: Bound<unknown> & { label: string; placeholder: string; schema: z.ZodType; isList: boolean },
): VNode {
  const { schema, isList, value, onChange, ...field } = props;
  const [text, setText] = useState(
    [(value ?? []) as string | number | string[]].flat().join(", ") || undefined,
  );
  const change = (typed: string | undefined): void => {
    setText(typed);
    const words = (isList ? typed?.split(",") : typed && [typed]) || [];
    const items = words.map((word) => word.trim()).filter(Boolean);
    const numbers = items.map((item) => (Number.isNaN(Number(item)) ? item : Number(item)));
    const [asText, asNumbers] = isList ? [items, numbers] : [items[0], numbers[0]];
    onChange(items.length === 0 ? undefined : schema.safeParse(asText).success ? asText : asNumbers);
  };
  return <TextField {...field} value={text} onChange={change} />;
}
