// zod's own messages, such as "Too small: expected number to be >0", in the words that a user would use.
import type { z } from "zod";

const KINDS: Record<string, string> = {
  int: "a whole number",
  number: "a number",
  string: "text",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "an object",
  record: "an object",
};

/** For the `error` setting of a parse. A schema's own message comes first. */
export function plainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  const isNumber = typeof issue.input === "number";
  const given = isNumber || typeof issue.input === "string" ? `, and is ${String(issue.input)}` : "";
  if (issue.code === "too_small" && isNumber)
    return `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}${given}`;
  if (issue.code === "too_big" && isNumber)
    return `must be ${issue.inclusive ? "at most" : "below"} ${issue.maximum}${given}`;
  if (issue.code === "invalid_value") return `must be one of ${issue.values.map(String).join(", ")}${given}`;
  if (issue.code === "invalid_type" && issue.expected in KINDS)
    return `must be ${KINDS[issue.expected]}${given}`;
  return undefined;
}
