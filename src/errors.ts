/** Something the user can fix: the message names the file, row or flag, the cause and the fix. */
export class InputError extends Error {
  override name = "InputError";
}
