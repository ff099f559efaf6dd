export function quoted(text: string): string {
  return `"${text}"`;
}

/** `1 image`, `2 images`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `6 images in 2 groups`. */
export function countedInGroups(members: readonly { group: string }[], noun: string): string {
  return `${counted(members.length, noun)} in ${counted(new Set(members.map(({ group }) => group)).size, "group")}`;
}

/** `1 in 20`. */
export function oneIn(share: number): string {
  return `1 in ${Math.round(1 / share)}`;
}

/** `a, b and c`. */
export function listed(items: (string | false | undefined)[]): string {
  return new Intl.ListFormat("en-GB").format(items.filter((item) => typeof item === "string"));
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly string[]): string {
  const shown = 5;
  const rest = items.length > shown ? ` and ${items.length - shown} more` : "";
  return items.slice(0, shown).join(", ") + rest;
}

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86400).toFixed(1)} days`;
}
