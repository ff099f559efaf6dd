// Windows' shells leave to each program what Unix's do for it.
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import { escapePath, globSync } from "tinyglobby";

const WILDCARD = /[*?]/;

/** Expands wildcards, which no Windows file name may hold. A pattern that matches nothing stays as typed. */
export function asUnixShellsDo(args: string[]): string[] {
  return args.map(withoutStrayQuote).flatMap((arg) => {
    const matches = WILDCARD.test(arg) && !arg.startsWith("-") ? matchesOf(arg) : [];
    return matches.length > 0 ? matches : arg;
  });
}

/** Tab completion gives "my images\", whose backslash then escapes the closing quote. */
function withoutStrayQuote(arg: string): string {
  return arg.endsWith('"') && existsSync(arg.slice(0, -1)) ? arg.slice(0, -1) : arg;
}

function matchesOf(arg: string): string[] {
  const parts = arg.split(/[\\/]/);
  const first = parts.findIndex((part) => WILDCARD.test(part));
  const folder = parts
    .slice(0, first)
    .map((part) => part + sep)
    .join("");
  // Brackets and braces are ordinary letters there, as in "scan (2).png".
  const pattern = parts
    .slice(first)
    .map((part) => part.replace(/[^*?]+/g, escapePath))
    .join("/");
  const options = {
    cwd: folder || ".",
    onlyFiles: false,
    expandDirectories: false,
    caseSensitiveMatch: false,
  };
  return globSync(pattern, options)
    .sort()
    .map((match) => join(folder, match));
}
