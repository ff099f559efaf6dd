// The default recipe: a rule of the data's facts and of the kind of adapter, and never of a timing. It starts from
// `robust`, and gives a plain recipe. docs/results.md has the measurements behind each choice.
import { distinct, groupBy } from "../collections.js";
import type { JitterKind } from "../data/augment/jitter.js";
import type { Sample } from "../data/dataset.js";
import { isRunGroup } from "../data/groups/grouping.js";
import type { Look } from "../data/images/look.js";
import { definitionOf } from "../models/families.js";
import type { Architecture } from "../models/stored.js";
import { blockCountOf } from "./freezing.js";
import { objectiveOf } from "./objectives/index.js";
import type { Recipe } from "./recipe.js";

export const AUTO: string = "auto";

/** An assumption, for data that does not say whose its images are. */
const IMAGES_A_PATIENT = 10;

interface Counts {
  samples: number;
  groups: number;
  /** The groups, or a guess where they are only runs of files whose patients are unknown. */
  patients: number;
  samplesByClass: number[];
  groupsByClass: number[];
}

export function countsIn(samples: Pick<Sample, "label" | "group">[]): Counts {
  const groupsIn = (some: typeof samples): number => distinct(some.map(({ group }) => group)).length;
  const classes = [...groupBy(samples, ({ label }) => label).values()];
  const inRuns = samples.filter(({ group }) => isRunGroup(group));
  return {
    samples: samples.length,
    patients: groupsIn(samples) + Math.max(0, inRuns.length / IMAGES_A_PATIENT - groupsIn(inRuns)),
    groups: groupsIn(samples),
    samplesByClass: classes.map(({ length }) => length),
    groupsByClass: classes.map(groupsIn),
  };
}

/** Of the samples that the data does not hold out itself. */
export interface Facts extends Counts {
  hasPairs: boolean;
  /** Set if the samples are cases, whose pictures are not looked at. */
  cases?: "slides" | "pictures";
  /** The pictures' usual side, in pixels. */
  side?: number;
  look?: Look;
  /** A software adapter counts as `cpu`. */
  adapter: "cpu" | "gpu";
}

/** What the user set. It beats the rule, and the rule fits the rest to it. */
type Asked = Partial<Recipe>;

/** With fewer groups than this, one test's score is mostly luck, and a backbone that trains learns the patients. */
export const FEW_GROUPS: number = 100;
/** With fewer samples than this, a backbone that trains learns the pictures. */
const FEW_SAMPLES = 500;
/** The largest class over the smallest, from which the classes are weighted. */
const IMBALANCE = 3;

const RESNET = { architecture: { name: "resnet18" }, init: "pretrained" };
/** torchvision's weights, which adapt to a new kind of picture in fewer steps than timm's own. */
const RESNET_TO_TUNE = { ...RESNET, init: "hf:timm/resnet18.tv_in1k" };
const DINOV2 = { architecture: { name: "vit_small_patch14_dinov2" }, init: "hf:facebook/dinov2-small" };

/** About how many samples a run trains on, over all its epochs. */
const SAMPLES_TO_SEE = {
  cpu: { cnn: 17_000, vit: 2_400, scratch: 25_000 },
  gpu: { cnn: 60_000, vit: 10_000, scratch: 200_000 },
};

/** How many of a pretrained ViT's last blocks train. The fewer they are, the higher the rate that they bear. */
const VIT_TUNING = { cpu: { blocks: 1, lr: 4e-4 }, gpu: { blocks: 4, lr: 2e-4 } };

/**
 * What `RESNET_TO_TUNE` learnt best with. In so short a run, more steps and milder crops count for more than variety,
 * and an epoch that validates better than the last does so by luck.
 */
const RESNET_TUNING: Partial<Recipe> = { lr: 3e-4, batch: 16, cropArea: [0.9, 1], keep: "last" };

/** Whether the backbone trains. If not, it sees each image once, and only a linear head learns. */
function fineTunes({ samples, patients, look, hasPairs, cases }: Facts, asked: Asked): boolean {
  if (cases) return false;
  if (asked.freeze !== undefined) return asked.freeze !== "backbone";
  // With pairs it always does, so that a study's objectives, which act on the backbone, differ in nothing else.
  if (hasPairs || (asked.alignment ?? "none") !== "none") return true;
  if (asked.init === "none" || asked.lora || asked.jitter?.length) return true;
  // The cells of one slide differ from each other, while the frames of one patient are much alike.
  return samples >= FEW_SAMPLES && (look === "stained" || patients >= FEW_GROUPS);
}

/** The starting model and its size. A ResNet learns to ignore a stain, and DINOv2 has the better features as it is. */
export function autoStart(facts: Facts, asked: Asked): Pick<Recipe, "architecture" | "init" | "imageSize"> {
  const trains = fineTunes(facts, asked);
  const needsViT = asked.lora || objectiveOf({ alignment: asked.alignment ?? "none" }).needsTokens;
  const learnsStain = trains && facts.look === "stained" && !facts.hasPairs;
  // Cases hold many pictures, and a ResNet takes a third of the arithmetic.
  const suitsResNet = asked.init === "none" || (facts.cases && facts.adapter === "cpu");
  const start = needsViT ? DINOV2 : suitsResNet ? RESNET : learnsStain ? RESNET_TO_TUNE : DINOV2;
  const isOther = asked.architecture && asked.architecture.name !== start.architecture.name;
  // On a CPU, the time that fewer pixels save is better spent on training every block.
  const least =
    start === RESNET_TO_TUNE && !asked.architecture && !asked.init && facts.adapter === "cpu" ? 96 : 112;
  return { ...start, ...(isOther && { init: "pretrained" }), imageSize: imageSizeFor(facts, trains, least) };
}

/** A frozen backbone gained nothing from more pixels. Slides are cut into the tiles that the field's encoders take. */
function imageSizeFor({ cases, adapter, side = 0 }: Facts, trains: boolean, least: number): number {
  if (cases === "slides") return 224;
  return trains && adapter === "gpu" ? within(16 * Math.round(side / 16), least, 224) : least;
}

/** The rest of the recipe, for the model that will really train, which may be the user's own. */
export function autoTraining(facts: Facts, asked: Asked, model: Architecture): Partial<Recipe> {
  const isImbalanced = Math.max(...facts.samplesByClass) >= IMBALANCE * Math.min(...facts.samplesByClass);
  const common = { ...heldOut(facts), classWeights: isImbalanced ? "balanced" : "none" } as const;
  // A pooling head brings its own settings.
  if (facts.cases) return common;
  const method = fineTunes(facts, asked) ? fineTuning(facts, asked, model) : linearProbe(facts, asked, model);
  const epochs = asked.epochs ?? method.epochs;
  return {
    ...common,
    ...method,
    warmupEpochs: epochs >= 8 ? 1 : epochs / 8,
    // A stain differs between laboratories and says little, while the colour of living tissue is a sign of disease.
    standardise: facts.look === "stained",
    alignment: "none",
    // Adapters have a rate of their own, which this takes.
    autoLr: !!asked.lora,
  };
}

type Method = Pick<Recipe, "freeze" | "augment" | "jitter" | "lr" | "epochs"> & Partial<Recipe>;

function linearProbe({ samples }: Facts, asked: Asked, model: Architecture): Method {
  const epochs = within(Math.round(6_000 / samples), 10, 100);
  // A CNN's features are smaller than a ViT's, which come from a layer norm.
  const lr = asked.lr || (definitionOf(model).tokens ? 1e-3 : 3e-3);
  // A few validation patients often choose too early an epoch, so a strong decay holds the head back instead.
  // AdamW multiplies the decay by the rate, and this takes up to a hundredth of each weight in a step.
  return {
    freeze: "backbone",
    augment: "none",
    jitter: [],
    lr,
    epochs,
    weightDecay: 0.01 / lr,
    keep: "last",
  };
}

function fineTuning(facts: Facts, asked: Asked, model: Architecture): Method {
  const { samples, look = "natural", adapter } = facts;
  const { tokens, fineTuningRate } = definitionOf(model);
  const kind = asked.init === "none" ? "scratch" : tokens ? "vit" : "cnn";
  const frozen = kind === "vit" ? blockCountOf(model) - VIT_TUNING[adapter].blocks : 0;
  const start = asked.init ?? autoStart(facts, asked).init;
  const vitRate =
    kind === "scratch" ? 5e-4 : asked.freeze === undefined ? VIT_TUNING[adapter].lr : fineTuningRate;
  return {
    freeze: frozen > 0 && !asked.lora ? frozen : "none",
    augment: "crop",
    jitter: jitterFor(look, kind === "vit"),
    lr: tokens ? vitRate : fineTuningRate,
    epochs: within(Math.round(SAMPLES_TO_SEE[adapter][kind] / samples), 3, 30),
    ...(String(start) === RESNET_TO_TUNE.init && RESNET_TUNING),
  };
}

/** Up and left mean something in a grey picture. A pretrained ViT has already learnt to ignore focus and exposure. */
function jitterFor(look: Look, isPretrainedViT: boolean): JitterKind[] {
  if (look === "stained") return ["orientation", "stain", "defocus", "exposure"];
  const camera: JitterKind[] = isPretrainedViT ? [] : ["focus", "exposure"];
  return look === "grey" ? camera : ["orientation", ...camera];
}

/** A score needs two classes, so a part is held out if two of them can spare a group for it. */
function heldOut({ samples, groups, groupsByClass }: Facts): Pick<Recipe, "validation" | "test"> {
  const [, supply = 0] = groupsByClass.toSorted((one, other) => other - one);
  const test = groups < FEW_GROUPS ? 0.2 : samples < 1000 ? 0.15 : 0.1;
  return { validation: supply >= 4 ? 0.1 : 0, test: supply >= 5 ? test : 0 };
}

function within(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value));
}
