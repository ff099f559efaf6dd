/** `cells`, or else `cells 2`, `cells 3` and so on. */
export function firstFreeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted} ${number}`;
  return name;
}
