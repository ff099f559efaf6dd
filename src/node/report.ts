import { mkdir, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import type { Dataset } from "../data/dataset.js";
import type { Device } from "../gpu/device.js";
import { renderReport, REPORT_FILE } from "../report/page.js";
import { replaceFile, writeFailure } from "./storage/files.js";
import { runFindings, studyFindings, type ReportOptions } from "./report-findings.js";
import { isStudy } from "./study-folder.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/**
 * Writes report.html, figures/ and tables/ into a study's or a run's folder, and gives the page's path. The
 * data set may have any framing, since each model's views are made anew. For a run, it may be other data.
 */
export async function writeReport(
  folder: string,
  dataset: Dataset,
  device: Device,
  options: ReportOptions,
): Promise<string> {
  const found = await (isStudy(folder) ? studyFindings : runFindings)(folder, dataset, device, options);
  const files = renderReport({
    ...found,
    name: basename(resolve(folder)),
    version,
    samples: dataset.samples,
  });
  for (const [name, content] of files) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true }).catch((cause: Error) => {
      throw writeFailure(dirname(path), cause);
    });
    // What is left of an earlier report would pass for a part of this one.
    await (content === undefined ? rm(path, { force: true }) : replaceFile(path, content));
  }
  return join(folder, REPORT_FILE);
}
