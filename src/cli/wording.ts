import { wordOptions } from "../errors.js";

/** Spells each option that a message names as its flag. */
export function inFlags(text: string): string {
  return wordOptions(text, (name, value) => {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (value === "false") return `--no-${flag}`;
    return value === undefined || value === "true" ? `--${flag}` : `--${flag} ${value}`;
  });
}
