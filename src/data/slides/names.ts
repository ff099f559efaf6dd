// The files of whole slides and of their features, as their names show them.

const OWN_EXTENSION = /\.svs$/i;
const OPENSLIDE_EXTENSION = /\.(ndpi|mrxs|scn|bif|vms|vmu|svslide)$/i;
/** Scanners' closed formats. These are found as slides are, and then refused by name. */
const CLOSED_EXTENSION = /\.(kfb|sdpc|vsi|czi|isyntax|i2syntax|tmap|mdsx?)$/i;
const FEATURE_EXTENSION = /\.(h5|hdf5)$/i;

export function hasSlideExtension(name: string): boolean {
  return OWN_EXTENSION.test(name) || needsOpenSlide(name) || isClosedSlide(name);
}

export function needsOpenSlide(name: string): boolean {
  return OPENSLIDE_EXTENSION.test(name);
}

export function isClosedSlide(name: string): boolean {
  return CLOSED_EXTENSION.test(name);
}

/** An HDF5 file, in which TRIDENT, STAMP or CLAM has saved the features of a slide's tiles. */
export function isFeatureFile(name: string): boolean {
  return FEATURE_EXTENSION.test(name);
}

/** `NDPI`, for `a.ndpi`. */
export function formatNamed(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1).toUpperCase();
}
