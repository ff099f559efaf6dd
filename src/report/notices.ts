export const RESEARCH_NOTICE: string =
  "For research only. lumengrad is not a medical device, and its results are not for diagnosis or treatment.";
