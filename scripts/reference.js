// Writes docs/reference.md from the options' declarations. Build first.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { newProgram } from "#dist/cli/program.js";
import { asFlag } from "#dist/cli/wording.js";
import { SECTIONS } from "#dist/options.js";
import { RECIPES } from "#dist/train/named-recipes.js";

export const REFERENCE = fileURLToPath(new URL("../docs/reference.md", import.meta.url));

const code = (text) => `\`${text}\``;
const line = (cells) => `| ${cells.map((cell) => cell.replace(/[|*]/g, "\\$&")).join(" | ")} |`;
const table = (header, rows) =>
  [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");

function flagsIn(command, section) {
  return command.options.filter(
    ({ hidden, helpGroupHeading = `${SECTIONS[0]}:` }) => !hidden && helpGroupHeading === `${section}:`,
  );
}

function commandPart(command) {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments.map((argument) => [code(argument.name()), argument.description]),
    ...flagsIn(command, SECTIONS[0]).map((flag) => [code(flag.flags), help.optionDescription(flag)]),
  ];
  const description = command.description().replace(/^./, (letter) => letter.toUpperCase());
  return [
    `### ${command.name()}`,
    `${code(help.commandUsage(command))}\n\n${description}.`,
    table(["argument or flag", "meaning"], rows),
  ];
}

/** A flag that several commands share has one row. */
function sectionPart(section, commands) {
  const rows = new Map();
  for (const command of commands) {
    for (const { flags, description } of flagsIn(command, section)) {
      const key = flags + description;
      if (!rows.has(key)) rows.set(key, { flags, description, takers: [] });
      rows.get(key).takers.push(command.name());
    }
  }
  const cells = [...rows.values()].map((row) => [code(row.flags), row.description, row.takers.join(", ")]);
  return rows.size > 0 ? [`### ${section}`, table(["flag", "meaning", "commands"], cells)] : [];
}

function recipeTable({ options }) {
  const flagOf = (field) => {
    const flag = asFlag(field === "architecture" ? "arch" : field);
    return options.some(({ long }) => long === flag) ? code(flag) : "";
  };
  const recipes = [...RECIPES.values()];
  const shown = (value) => (value === undefined ? "" : code(JSON.stringify(value, rounded)));
  const rounded = (_, value) => (typeof value === "number" ? Number(value.toPrecision(4)) : value);
  const fields = [...new Set(recipes.flatMap(Object.keys))].filter((field) => field !== "format");
  const rows = fields.map((field) => [
    code(field),
    flagOf(field),
    ...recipes.map((recipe) => shown(recipe[field])),
  ]);
  return table(["field", "flag", ...[...RECIPES.keys()].map(code)], rows);
}

export function referenceText() {
  const { commands } = newProgram();
  return `${[
    "# Reference",
    "`lumengrad COMMAND --help` prints a command's part of this page. `node scripts/reference.js` writes the page from the options' declarations, so change those and not this file.",
    "A program passes a flag's name in camel case: `--image-size 96` is `imageSize: 96`, and `--no-tune` is `tune: false`. A repeatable flag is a list, or an object where it is typed with `=`. Every switch has a `--no-` form. `--json`, `--slurm`, `--sbatch` and `predict`'s `--out` belong to the command line alone.",
    "## Commands",
    ...commands.flatMap(commandPart),
    "## Further options",
    ...SECTIONS.slice(1).flatMap((section) => sectionPart(section, commands)),
    "## The named recipes",
    "A recipe file sets these fields by name, and a flag overrides its field. The default, `auto`, has no column, since it sets them from the data.",
    recipeTable(commands.find((command) => command.name() === "train")),
  ].join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(REFERENCE, referenceText());
