// A layout says what each level of a folder is, from the top down, as in `split/class/patient`.
import { asArgument } from "../../arguments.js";
import { option } from "../../../errors.js";

/** The names on an `any` level mean nothing. A `paired` level has a folder for each of two modalities. */
export const ROLES = ["class", "patient", "split", "fold", "paired", "any"] as const;

export type Role = (typeof ROLES)[number];

export interface Layout {
  roles: Role[];
  /** The name of the folder that holds the paired images. */
  paired?: string;
}

/** Undefined for text that is no layout. */
export function parseLayout(text: string): Layout | undefined {
  const layout: Layout = { roles: [] };
  for (const level of text.replace(/\/$/, "").split("/")) {
    const [, word, name] = /^\s*(\w+)\s*(?:=(.+))?$/.exec(level) ?? [];
    const role = ROLES.find((each) => each === word?.toLowerCase());
    if (!role || (role === "paired") !== (name !== undefined)) return undefined;
    if (["class", "patient", "paired"].includes(role) && layout.roles.includes(role)) return undefined;
    layout.roles.push(role);
    layout.paired ??= name;
  }
  return layout;
}

export function layoutText({ roles, paired }: Layout): string {
  return roles.map((role) => (role === "paired" ? `paired=${paired}` : role)).join("/");
}

export function layoutOption(layout: Layout): string {
  return option("layout", asArgument(layoutText(layout)));
}
