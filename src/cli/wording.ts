import { wordOptions } from "../errors.js";

export function asFlag(name: string, value?: string): string {
  const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (value === "false") return `--no-${flag}`;
  return value === undefined || value === "true" ? `--${flag}` : `--${flag} ${value}`;
}

/** Spells each option that a message names as its flag. */
export function inFlags(text: string): string {
  return wordOptions(text, asFlag);
}
