export const RESEARCH_NOTICE: string =
  "For research only. lumengrad is not a medical device, and its results are not for diagnosis or treatment.";

export const IMAGES_NOTICE: string =
  "This report holds images from the data, and names its files and groups, so share it only as you would the data. " +
  "The flag --no-images makes one without images.";

export const NO_IMAGES_NOTICE: string =
  "This report holds no images from the data. It may name its files and groups.";
