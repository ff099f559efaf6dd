// Messages name options as a program passes them. Each front puts them in its own words: a flag or a control.

/** How a front words an option, with or without a value. */
export type OptionWording = (name: string, value?: string) => string;

const OPTION = /‹(\w+)(?:: ([^›]*))?›/g;

/** Names an option inside an error, a warning or a note: `option("precision", "f32")` is ‹precision: f32›. */
export function option(name: string, value?: string | number | boolean): string {
  return value === undefined ? `‹${name}›` : `‹${name}: ${value}›`;
}

export function wordOptions(text: string, wording: OptionWording): string {
  return text.replace(OPTION, (_, name: string, value?: string) => wording(name, value));
}

/** Something the user can fix: the message names the file, row or option, the cause and the fix. */
export class InputError extends Error {
  override name = "InputError";
  /** The option that it concerns, in camel case. Unless given, it is the first that the message names. */
  readonly option?: string;

  constructor(message?: string, details: { cause?: unknown; option?: string } = {}) {
    super(message, details);
    this.option = details.option ?? [...this.message.matchAll(OPTION)][0]?.[1];
  }
}
