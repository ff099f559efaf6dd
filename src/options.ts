// An option is declared once, as a zod schema with `.meta({ help, section, value })`. The schema gives its type,
// its default and its check. The command line's flag, the page's control and docs/reference.md are read from it.
import { z } from "zod";

/** In the order of `--help`. The first holds the few options that most people need. */
export const SECTIONS = [
  "Options",
  "Reading data",
  "Slides",
  "Cases",
  "Model",
  "Training",
  "Augmentation",
  "Paired images",
  "Decisions",
  "Results",
  "Device",
  "Cluster",
] as const;

export type Section = (typeof SECTIONS)[number];

export interface Description {
  /** What it does, as a phrase in lower case. An option with neither this nor `helpOff` is for programs alone. */
  help?: string;
  /** What turning a switch off does, where that is worth offering. */
  helpOff?: string;
  /** The first by default. */
  section?: Section;
  /** A word for its value, such as `n` or `from=to`. A list whose word has a comma is typed with commas. */
  value?: string;
}

declare module "zod" {
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface GlobalMeta extends Description {}
}

export interface Declaration extends Description {
  /** The key that a program passes. */
  name: string;
  section: Section;
  schema: z.ZodType;
  /** Each form that the value may take, without what makes it optional. */
  forms: z.ZodType[];
  /** The only values that it takes, or that a list's items take, if they are few. */
  choices?: string[];
  default?: unknown;
  required: boolean;
}

/** The described options among a job's, in the order of their sections. */
export function declarationsOf(options: Record<string, z.ZodType>): Declaration[] {
  return Object.entries(options)
    .map(([name, schema]) => declarationOf(name, schema))
    .filter(({ help, helpOff }) => help ?? helpOff)
    .sort((one, other) => SECTIONS.indexOf(one.section) - SECTIONS.indexOf(other.section));
}

function declarationOf(name: string, schema: z.ZodType): Declaration {
  const layers = layersOf(schema);
  const bare = layers.at(-1)!;
  const description = layers.reduceRight<Description>((all, layer) => ({ ...all, ...layer.meta() }), {});
  const item = bare instanceof z.ZodArray ? bare.element : bare;
  const leftOut = schema.safeParse(undefined);
  return {
    name,
    ...description,
    section: description.section ?? SECTIONS[0],
    schema,
    forms: bare instanceof z.ZodUnion ? (bare.options as z.ZodType[]) : [bare],
    choices: item instanceof z.ZodEnum ? item.options.map(String) : undefined,
    default: leftOut.data,
    required: !leftOut.success,
  };
}

/** A schema, and then each one that `.optional()` or `.default()` wrapped. */
function layersOf(schema: z.ZodType): z.ZodType[] {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  return [schema, ...(wraps ? layersOf(schema.unwrap() as z.ZodType) : [])];
}

type Changes<Shape> = {
  [Name in keyof Shape]: Shape[Name] extends z.ZodDefault<infer Bare>
    ? z.ZodOptional<Bare>
    : Shape[Name] extends z.ZodType
      ? z.ZodOptional<Shape[Name]>
      : never;
};

/** The same options as changes to something else: one that is left out stays out, and does not take its default. */
export function asChanges<Shape extends Record<string, z.ZodType>>(options: Shape): Changes<Shape> {
  const changes = Object.entries(options).map(([name, schema]) => {
    const bare = schema instanceof z.ZodDefault ? (schema.unwrap() as z.ZodType) : schema;
    return [name, bare.optional().meta({ ...schema.meta() })];
  });
  return Object.fromEntries(changes) as Changes<Shape>;
}
