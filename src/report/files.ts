// The files that a report can have. They are known here without loading the plotting library.
import { ALWAYS_LOGGED, LOSS_NAMES } from "../train/objectives/index.js";

export const REPORT_FILE: string = "report.html";
export const REVIEW_FILE: string = "labels-to-review.csv";

export const FIGURES = [
  "result",
  "differences",
  "learning-curve",
  "roc",
  "confusion",
  "calibration",
  "loss",
  "loss-terms",
  "map-entropy",
  "t-sne",
  "class-calibration",
  "coverage",
  "external-roc",
  "external-confusion",
  "external-calibration",
] as const;

export type FigureName = (typeof FIGURES)[number];

/** These go last in the training table, so that no column moves when an objective is added. */
export const LATER_TERMS: typeof LOSS_NAMES = LOSS_NAMES.filter((term) => !ALWAYS_LOGGED.includes(term));

const lossColumns = (terms: readonly string[]): string => terms.map((term) => `loss_${term}`).join();
const METRICS = "variant,by,class,metric,value,low,high";
const DIFFERENCES = "variant,baseline,by,class,metric,difference,low,high,separated";
const CONFUSION = "variant,label,predicted,count";
const VALIDATION = "validation_loss,validation_accuracy,validation_auc,validation_weighted_loss";

/** With several seeds, `mistakes` and `training` end with a `seed` column too. */
export const TABLE_COLUMNS = {
  metrics: METRICS,
  folds: "variant,fold,samples,class,metric,value",
  seeds: "variant,seed,class,metric,value",
  differences: DIFFERENCES,
  "test-metrics": METRICS,
  "test-differences": DIFFERENCES,
  confusion: CONFUSION,
  mistakes: "variant,fold,image,group,label,predicted,probability,set,label_probability",
  training: `variant,fold,epoch,kept,lr,${lossColumns(ALWAYS_LOGGED)},${VALIDATION},map_entropy,${lossColumns(LATER_TERMS)}`,
  "within-folds": "variant,baseline,class,metric,value,low,high",
  "external-metrics": METRICS,
  "external-confusion": CONFUSION,
  "operating-point": "set,variant,by,positive,threshold,temperature,metric,value,low,high",
  calibration: "set,variant,class,metric,value,low,high",
  coverage: "set,variant,coverage,accuracy",
  subgroups: "set,variant,column,subgroup,samples,groups,class,metric,value,low,high",
  "subgroup-differences": "set,variant,column,subgroup,baseline,class,metric,difference,low,high,separated",
  readers: "set,name,less,by,answered,class,metric,value,low,high",
  agreement: "set,first,second,by,answered,kappa,low,high",
  "learning-curve": "variant,share,groups,metric,value,low,high",
  data: "split,class,images,groups",
  claim: "item,topic,answer",
};

export type TableName = keyof typeof TABLE_COLUMNS;
