// The user points at the part of a file's name that is the patient, and this writes the pattern for them.
import type { VNode } from "preact";
import { splitPath, stemOf } from "../../../src/data/sources/files.js";
import { type Bound, Button } from "../ui/controls.js";

const SEPARATOR = String.raw`[-_ .,()\[\]]`;
const WORD = String.raw`[^-_ .,()\[\]]+`;

/** Each part of the name, and a pattern for the like of it. A name of one word parts where digits begin and end. */
function partsOf(name: string): { text: string; pattern: string }[] {
  const words = name.match(new RegExp(WORD, "g")) ?? [];
  if (words.length !== 1) return words.map((text) => ({ text, pattern: WORD }));
  const runs = words[0].match(/\d+|\D+/g)!;
  return runs.map((text) => ({ text, pattern: /\d/.test(text) ? "\\d+" : "[^\\d.]+" }));
}

export function NameParts({ name, path, value, onChange }: Bound<string> & { path: string }): VNode {
  const file = splitPath(path)[1];
  const parts = partsOf(stemOf(file));
  const pieces = value?.slice(1).split(`${SEPARATOR}*`).slice(1) ?? [];
  const chosen = parts.map((_, at) => pieces[at]?.startsWith("(") ?? false);
  const choose = (flags: boolean[]): void => {
    const used = parts.slice(0, flags.lastIndexOf(true) + 1);
    const written = used.map(({ pattern }, at) => `${SEPARATOR}*${flags[at] ? `(${pattern})` : pattern}`);
    onChange(used.length > 0 ? `^${written.join("")}` : undefined);
  };
  return (
    <fieldset name={name} class="row">
      <legend>
        The files' names say so. Press the patient's part of <bdi>{file}</bdi>
      </legend>
      {parts.map(({ text }, at) => (
        <Button pressed={chosen[at]} onClick={() => choose(chosen.with(at, !chosen[at]))}>
          {text}
        </Button>
      ))}
    </fieldset>
  );
}
