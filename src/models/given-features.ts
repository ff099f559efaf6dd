// The stand-in for an encoder, in a model whose features were made elsewhere. It has no layers and reads no picture.
import { InputError } from "../errors.js";
import type { Family } from "./definition.js";
import { UNNORMALISED, type Architecture, type GivenFeatures } from "./stored.js";

export const FEATURES = "features";

export const givenFeatures: Family<GivenFeatures> = {
  names: [FEATURES],
  settings: ["width"],
  create({ width }, imageSize) {
    if (width) return { family: FEATURES, name: FEATURES, imageSize, width };
    throw new InputError(
      "A model with no encoder learns from HDF5 files of features. Give those as the data.",
    );
  },
  define({ width, encoder }) {
    const title = `${width} features a tile that ${encoder ?? "another program"} had computed`;
    return {
      // Only its shape is ever asked for, by the head that is to pool it.
      backbone: (_, { shape: [images] }) => ({ pooled: { shape: [images, width] } }),
      head: "head",
      named: { name: FEATURES, width },
      normalisation: UNNORMALISED,
      fineTuningRate: 0,
      given: { width, encoder },
      title,
      methods: () => `the model read ${title}, and had no encoder of its own`,
    };
  },
};

/** Notes what made the features, so that the model can refuse another encoder's. Other models stay as they are. */
export function withEncoderName(architecture: Architecture, encoder?: string): Architecture {
  return architecture.family === FEATURES && encoder ? { ...architecture, encoder } : architecture;
}
