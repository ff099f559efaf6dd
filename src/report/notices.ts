export const RESEARCH_NOTICE: string =
  "For research only. lumengrad is not a medical device, and its results are not for diagnosis or treatment.";

export const IMAGES_NOTICE: string =
  "This report holds images from the data, and names its files and groups, so share it only as you would the data. " +
  "An anonymous report holds none of these.";

export const ANONYMOUS_NOTICE: string =
  "This report is anonymous: it holds no image, group id, file name or path from the data.";

export const NO_IMAGES_NOTICE: string =
  "This report holds no images from the data. It may name its files and groups.";
