// Turns the config.json of a released model into today's format. The models' reader calls this, and comes before
// the records among the layers, so this file imports nothing.

/** What formats 1 and 2 held under `lumengrad`, as far as it has changed since. Format 2 only added `standardise`. */
interface Released {
  format?: unknown;
  provenance?: { modality?: unknown; boxes?: unknown };
  likeness?: { features?: unknown; appearance?: unknown };
}

/** Gives any other JSON back as it is. The result is not checked, so that the reader can name a damaged key. */
export function migrateModelConfig(json: unknown): unknown {
  const own = (json as { lumengrad?: Released } | null)?.lumengrad;
  if (own?.format !== 1 && own?.format !== 2) return json;
  const reading = {
    modality: own.provenance?.modality ?? "image",
    // They recorded only whether any image had a box.
    ...(own.provenance?.boxes === true && { boxes: "some" }),
    // They recorded no bit depth, and read 16-bit files at their full range unless told otherwise.
    bitDepth: 16,
  };
  const likeness = own.likeness && {
    ...own.likeness,
    spreads: { features: own.likeness.features, appearance: own.likeness.appearance },
    membershipAuc: null,
  };
  return { ...(json as object), lumengrad: { ...own, format: 3, reading, likeness } };
}
