// What `predict` does with a pooled model: a row for each folder, video, slide or group.
import { isUnknownPatient } from "../../data/groups/grouping.js";
import { withValues } from "../../evaluate/covariates/covariates.js";
import { pooledWidth } from "../../models/pooling.js";
import { outlinesOf } from "../../models/layout.js";
import type { StoredModel } from "../../models/stored.js";
import type { DataSource } from "../../records/source.js";
import { answerCases } from "./case-answers.js";
import { listCases } from "./case-data.js";
import { suitedTo } from "./covariates.js";
import { forInference, onDevice, type DeviceRequest } from "./device.js";
import type { Job } from "./job.js";
import { answerFor, type PredictedImage } from "./prediction-rows.js";
import { ensembleOf } from "./scoring.js";

interface Request extends DeviceRequest {
  views: number;
  features: boolean;
  onRows(this: void, rows: PredictedImage[]): void | Promise<void>;
}

/** A case that cannot be read in full gets a row that says why, and no answer. */
export async function predictEachCase(
  job: Job,
  stored: StoredModel[],
  source: DataSource,
  request: Request,
): Promise<void> {
  const entries = await listCases(job, stored[0], source);
  const models = suitedTo(job, stored, entries);
  const [{ classes, decision }, [{ architecture, pooling }]] = [ensembleOf(models), models];
  const width = pooledWidth(pooling!.kind, outlinesOf(architecture)[0].output.shape[1]);
  job.emit({
    kind: "predicting",
    model: { classes, decision },
    groups: true,
    features: request.features ? width : 0,
  });

  const usable = entries.flatMap(({ sample, problems }) => (problems.length === 0 ? sample : []));
  await onDevice(job, forInference(request), async (device) => {
    const bench = {
      device,
      reader: job.platform,
      views: request.views,
      onProgress: job.progress("Predicting"),
    };
    const answers = answerCases(bench, models, usable);
    try {
      for (const { sample, problems } of entries) {
        const answer = problems.length > 0 ? { problem: problems.join(" ") } : (await answers.next()).value!;
        const names = {
          image: sample.image.path,
          ...(!isUnknownPatient(sample.group) && { group: sample.group }),
        };
        if ("problem" in answer)
          await request.onRows([{ ...names, ...answerFor(models[0]), error: answer.problem }]);
        else {
          const [probabilities] = withValues(models, [sample], [answer.probabilities]);
          const features = request.features ? answer.features : undefined;
          await request.onRows([
            { ...names, ...answerFor({ classes, decision }, { probabilities, features }) },
          ]);
        }
      }
    } finally {
      await answers.return(undefined);
    }
  });
}
