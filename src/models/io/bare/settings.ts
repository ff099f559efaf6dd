// What a file of weights cannot say, as the user writes it after the file's name: `dino.pth#heads=12#mean=0.5`.
// It is part of the reference, so it serves wherever a model is named, and a run's recipe records it.
import { z } from "zod";
import { InputError } from "../../../errors.js";
import { plainIssue } from "../../../plain-issues.js";
import { perChannel } from "../json.js";

const numbers = z.string().transform((text): unknown => {
  const values = text.split(",").map((part) => (part.trim() === "" ? NaN : Number(part)));
  return values.length === 1 ? values[0] : values;
});

const settingsSchema = z
  .object({
    from: z.string(),
    heads: numbers.pipe(z.int().positive()),
    pool: z.enum(["token", "avg"]),
    size: numbers.pipe(z.int().positive().max(4096)),
    crop: numbers.pipe(z.number().positive().max(1)),
    filter: z.enum(["bilinear", "bicubic"]),
    mean: numbers.pipe(perChannel(z.number().min(0).max(1))),
    std: numbers.pipe(perChannel(z.number().positive().max(1))),
    classes: z.string().transform((text) => text.split(",").map((name) => name.trim())),
  })
  .partial();

export type Settings = z.output<typeof settingsSchema>;

export function splitSettings(reference: string): { path: string; settings: Settings } {
  // A folder's name may hold the same marks, so only the last part of the path can have settings.
  const [, path, written = ""] = /^(.*?)(#\w+=[^/\\]*)?$/s.exec(reference)!;
  const settings: Settings = {};
  for (const setting of written.split(/#(?=\w+=)/).slice(1)) {
    const [key, value] = setting.split(/=(.*)/s);
    const keys = Object.keys(settingsSchema.shape);
    if (!keys.includes(key))
      throw new InputError(`${reference}: there is no #${key}. The settings are ${keys.join(", ")}.`);
    const result = settingsSchema.safeParse({ [key]: value }, { error: plainIssue });
    if (!result.success) {
      const scale = ["mean", "std"].includes(key) ? ", on a scale of 0 to 1" : "";
      throw new InputError(`${path}: #${setting}: ${result.error.issues[0].message}${scale}.`);
    }
    Object.assign(settings, result.data);
  }
  return { path, settings };
}

export function formatSettings(settings: Settings): string {
  return Object.entries(settings)
    .map(([key, value]) => `#${key}=${String(value)}`)
    .join("");
}
