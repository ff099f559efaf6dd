import { z } from "zod";
import { InputError } from "../../errors.js";
import { MOST_BLOCKS } from "../stored.js";

export function decodeJson(bytes: Uint8Array, source: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw new InputError(`${source} is not valid JSON. Download or save it again.`, { cause });
  }
}

/** Checks `value` against `schema`, naming the first key that does not fit. */
export function validated<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw new InputError([source, path.join("."), message].filter(Boolean).join(": "));
}

/** An option with values that would change the maths in ways lumengrad does not implement. */
export function oneOf<const T extends z.core.util.Literal>(...supported: T[]): z.ZodLiteral<T> {
  const choices = supported.map((value) => JSON.stringify(value)).join(" or ");
  return z.literal(supported, {
    error: ({ input }) => `${JSON.stringify(input)} is not supported. Use a model that has ${choices} here.`,
  });
}

/** A stored format's version. Put it first in its schema, since the rest may differ in a newer one. */
export function formatUpTo(newest: number): z.ZodNumber {
  const error = ({ input }: { input?: unknown }): string =>
    `format ${String(input)} is newer than format ${newest}. Update lumengrad to read it.`;
  return z.int().positive().max(newest, { error });
}

export const dimension = z.int().positive();

export const blockCount = dimension.max(MOST_BLOCKS);

export const NOT_SQUARE = "only squares are supported. Use a model whose height and width are equal.";

/** A side length, written alone or as `[height, width]`. */
export const squareSide = z
  .union([dimension.transform((side) => [side, side]), z.tuple([dimension, dimension])])
  .refine(([height, width]) => height === width, NOT_SQUARE)
  .transform(([side]) => side);

/** A value for each of red, green and blue, or one for all three. */
export function perChannel(value: z.ZodNumber): z.ZodType<[number, number, number]> {
  const repeated = (grey: number): [number, number, number] => [grey, grey, grey];
  return z.union(
    [
      z.tuple([value, value, value]),
      z.tuple([value]).transform(([grey]) => repeated(grey)),
      value.transform(repeated),
    ],
    { error: "expected one number, or one for each of red, green and blue" },
  );
}

/** Class names in order, written as a list or keyed by index. */
export const labelList = z.union(
  [
    z.array(z.string()),
    z
      .record(z.string(), z.string())
      .refine((names) => Object.keys(names).every((key, index) => key === String(index)))
      .transform((names) => Object.values(names)),
  ],
  { error: "expected a name for each class, from 0 up" },
);
