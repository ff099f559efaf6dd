import { Command } from "commander";
import type { ColumnNames } from "../data/tables/columns.js";
import type { Framing, Modality } from "../data/dataset.js";
import { InputError } from "../errors.js";
import type { Choice } from "../gpu/tuning.js";
import { openDataset } from "../node/datasets.js";
import { dataChanged, readRunRecord } from "../node/report-records.js";
import type { DataSource } from "../node/run-record.js";
import { isStudy, readStudyRecord } from "../node/study-folder.js";
import { dataNeeds } from "../train/design.js";
import { forInference, onDevice, withDataFlags, withDeviceFlags } from "./common.js";
import { counting } from "./progress.js";

interface ReportFlags extends Choice {
  images: boolean;
  column?: ColumnNames;
}

/** The data is opened with no views, and so any framing does: the report makes each model's own. */
const ANY_FRAMING: Framing = { imageSize: 1, cropFraction: 1, cropMode: "center", interpolation: "bilinear" };

export function reportCommand(program: Command): void {
  // The folder settles the modality.
  const column = withDataFlags(new Command()).options.find(({ long }) => long === "--column")!;
  const command = program
    .command("report")
    .description("write report.html, with its figures and tables, for a study or a run")
    .argument("<folder>", "a study's or a run's folder")
    .argument("[data...]", "its data, if that has moved, or other labelled data to score a run on")
    .option("--no-images", "leave the data's images out of the report")
    .addOption(column);
  withDeviceFlags(command).action(report);
}

async function report(folder: string, paths: string[], flags: ReportFlags): Promise<void> {
  // Loaded here, so that other commands need not wait for the plotting library.
  const { writeReport } = await import("../node/report.js");
  const recorded = await recordedData(folder);
  const given = paths.length > 0;
  const source = given ? { paths, columns: flags.column } : recorded.source;
  const advice = `Say where its data is now: lumengrad report ${folder} DATA`;
  if (!source) throw new InputError(`${folder} does not record where its data was. ${advice}`);

  const dataset = await openDataset(source.paths, {
    views: [],
    framing: ANY_FRAMING,
    modalities: recorded.modalities,
    columns: source.columns,
    onProgress: counting("Reading images"),
  }).catch((cause: Error) => {
    if (given || !(cause instanceof InputError)) throw cause;
    throw new InputError(`${folder} was made from data that cannot be read. ${advice}\n${cause.message}`, {
      cause,
    });
  });
  try {
    if (!given && dataset.fingerprint !== recorded.data) throw dataChanged(folder);
    const options = { images: flags.images, paths, onProgress: counting("Predicting") };
    console.log(
      await onDevice(forInference(flags), (device) => writeReport(folder, dataset, device, options)),
    );
  } finally {
    await dataset.close();
  }
}

async function recordedData(
  folder: string,
): Promise<{ source?: DataSource; modalities: Modality[]; data: string }> {
  if (isStudy(folder)) return (await readStudyRecord(folder))!;
  const record = await readRunRecord(folder);
  return { ...record, ...dataNeeds(record.recipe) };
}
