// A released run's test.json, which has no format of its own.

/** The first release gave no warnings. Version 0.1 gave no intervals either, and such scores go on no model's card. */
export function migrateTestScores(json: unknown): unknown {
  if (!(json instanceof Object) || "warnings" in json) return json;
  return "intervals" in json ? { ...json, warnings: [] } : undefined;
}
