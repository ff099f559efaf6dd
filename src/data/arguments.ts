/** An option's value as it is typed in a shell, for a message that gives a command to copy. */
export function asArgument(value: string): string {
  return /^[\p{L}\p{N}_=,./:+-]+$/u.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`;
}
