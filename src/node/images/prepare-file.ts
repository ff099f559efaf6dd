// Answers a request about a file of any kind: a picture, a video, a slide or a slide's features.
import { type ImageRequest, type Pictures, type Prepared, prepareImage } from "../../data/images/prepare.js";
import { isFeatureFile } from "../../data/slides/names.js";
import { prepareSlide, problemOf } from "../../data/slides/prepare-slide.js";
import { InputError } from "../../errors.js";
import { localFiles } from "../storage/local-files.js";
import { decodeFile, digestOfFile } from "./decode.js";
import { readHdf5 } from "./slides/hdf5.js";
import { slideTools } from "./slides/tools.js";

export async function* prepareFile(request: ImageRequest): AsyncGenerator<Prepared> {
  if (isFeatureFile(request.path)) {
    const answer = await prepareFeatures(request);
    for (const cut of request.cuts.keys()) yield { cut, ...answer };
  } else yield* (await prepareSlide(request, slideTools)) ?? prepareImage(request, decodeFile);
}

async function prepareFeatures({ path, features }: ImageRequest): Promise<Pictures | { problem: string }> {
  try {
    // This explains a file that is missing, or may not be read.
    await localFiles.read(path, 1);
    if (!features)
      throw new InputError(
        "holds a slide's features, and no picture. Only a model that learnt from such files reads it.",
      );
    const found = await readHdf5(path, features === "all" ? undefined : features);
    return {
      digest: features === "all" ? await digestOfFile(path) : "",
      size: { width: 0, height: 0 },
      pictures: [],
      features: found,
    };
  } catch (error) {
    return problemOf(path, error);
  }
}
