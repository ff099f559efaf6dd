// The few tags that are read, all of them about the pixels. No text of a file's goes into any message or result.
import type { DataSet } from "dicom-parser";

export const TAGS = {
  transferSyntax: "x00020010",
  displayRate: "x00082144",
  cineRate: "x00180040",
  frameTime: "x00181063",
  frameTimes: "x00181065",
  channels: "x00280002",
  colours: "x00280004",
  planar: "x00280006",
  frames: "x00280008",
  height: "x00280010",
  width: "x00280011",
  bitsAllocated: "x00280100",
  bitsStored: "x00280101",
  signed: "x00280103",
  windowCentre: "x00281050",
  windowWidth: "x00281051",
  intercept: "x00281052",
  slope: "x00281053",
  windowFunction: "x00281056",
  paletteShape: "x00281101",
  red: "x00281201",
  green: "x00281202",
  blue: "x00281203",
  modalityTables: "x00283000",
  tableShape: "x00283002",
  tableValues: "x00283006",
  windowTables: "x00283010",
  frameWindow: "x00289132",
  frameRescale: "x00289145",
  sharedGroups: "x52009229",
  frameGroups: "x52009230",
  floatPixels: "x7fe00008",
  doublePixels: "x7fe00009",
  pixels: "x7fe00010",
};

/** The first value of a decimal tag. Undefined if it is absent, empty or no number. */
export function numberIn(tags: DataSet, tag: string, index: number = 0): number | undefined {
  const value = parseFloat(tags.string(tag)?.split("\\")[index] ?? "");
  return Number.isFinite(value) ? value : undefined;
}

export function itemIn(tags: DataSet | undefined, sequence: string, index: number = 0): DataSet | undefined {
  return tags?.elements[sequence]?.items?.[index]?.dataSet;
}
