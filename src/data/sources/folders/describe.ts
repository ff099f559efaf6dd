// A folder's layout in words, and what to say when none fits or several do.
import { option } from "../../../errors.js";
import { listed, quoted, someOf } from "../../../phrases.js";
import type { Tree } from "./by-layout.js";
import { type Layout, layoutOption, layoutText, type Role } from "./layout.js";
import type { Level } from "./levels.js";
import { isModality, isPackaging } from "./names.js";

const HOLDINGS: Record<Exclude<Role, "any">, string> = {
  class: "the classes are",
  patient: "the patients are",
  split: "the split is",
  fold: "the folds, which are not kept, are",
  paired: "the two images of each pair are in",
};

function namesOn({ names }: Level): string {
  return someOf(names.map(quoted));
}

function inWords({ roles }: Layout, levels: Level[]): string {
  return roles
    .flatMap((role, depth) =>
      role === "any" || !levels[depth] ? [] : `${HOLDINGS[role]} ${namesOn(levels[depth])}`,
    )
    .join("; ");
}

export function describeLayout(root: string, layout: Layout, levels: Level[]): string {
  const unused = levels.filter(
    ({ depth, names }) => names.length > 1 && (layout.roles[depth] ?? "any") === "any",
  );
  const parts = [inWords(layout, levels), ...unused.map((level) => `${namesOn(level)} are not told apart`)];
  return `Read ${root} as ${layoutText(layout)}: ${parts.filter(Boolean).join("; ") || "no level has a role"}. ${option("layout")} changes that.`;
}

export function explainSeveral(root: string, layouts: Layout[], levels: Level[]): string {
  const choices = layouts.map((layout) => `\n    ${layoutOption(layout)}  if ${inWords(layout, levels)}`);
  return `${root} can be read in ${layouts.length} ways. Give the same command again with one of:${choices.join("")}`;
}

export function explainNoClass({ root, levels, masks }: Tree, { roles }: Layout, sheets: string[]): string {
  const kindOf = (level: Level): string => {
    const role = roles[level.depth];
    if (role !== "any") return role === "split" ? "a split" : `${role}s`;
    if (level.names.every(isPackaging)) return "no class";
    const isViews = level.names.every(isModality) || (level.names.length === 2 && level.namesakeShare > 0.5);
    return isViews ? "views of the same cases" : "no class";
  };
  const found = levels.map((level) => `${namesOn(level)} (${kindOf(level)})`);
  const fix =
    sheets.length > 0
      ? `If a sheet has the labels, give it in place of the folder: ${someOf(sheets)}.`
      : "Put each class's images in a folder of its own, or give a sheet of images and labels.";
  if (masks.length > 0) {
    return (
      `${root} holds images and their masks, such as ${masks[0].path}, but no folders that seem to be classes. ${fix} ` +
      `If the masks' colours are the classes, use ${option("masks")} with ${option("maskLabel")}.`
    );
  }
  const innermost = levels.findLast(({ names }) => names.length > 1) ?? levels.at(-1);
  if (!innermost) return `${root} holds images, but no class folders. ${fix}`;
  const insisted = layoutOption({ roles: roles.with(innermost.depth, "class") });
  return (
    `${root} has no folders that seem to be classes, only ${listed(found)}. ${fix} ` +
    `If the classes really are ${namesOn(innermost)}, add ${insisted}.`
  );
}
