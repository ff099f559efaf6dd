// A model from a bare file of weights, which has no config.json to describe it.
import { groupBy } from "../../../collections.js";
import { InputError } from "../../../errors.js";
import { counted, someOf } from "../../../phrases.js";
import { definitionOf } from "../../families.js";
import { modelShapes } from "../../layout.js";
import type { Architecture, StoredModel } from "../../stored.js";
import { nearestName } from "../../vit/architectures.js";
import { applying, prefixPositions } from "../../vit/variations.js";
import { checkArchitecture, checkFinite, classNames } from "../checks.js";
import { checkCheckpointSize } from "../limits.js";
import { listTensors } from "../listing.js";
import { checkLoadable, loadTensors, type OpenFile } from "../open-file.js";
import { moveClassPosition } from "../transformers-weights.js";
import { nearestCnn, vitShapesOf } from "./architecture.js";
import {
  antialiasesPositions,
  cnnConventions,
  normEpsilonOf,
  vitConventions,
  type Conventions,
} from "./conventions.js";
import { findNetwork, titleOf, type Network } from "./networks.js";
import { selectTensors } from "./selection.js";
import { formatSettings, type Settings } from "./settings.js";

const MOST_CLASSES = 1_000_000;

/** A network as it was recognised. */
interface Reading {
  architecture: Architecture;
  conventions: Conventions;
  /** The shape of a ViT's `pos_embed` in the file. */
  positions?: number[];
  classPositionApart?: boolean;
}

/** All of the model but its values, which are still in the file. */
interface Survey {
  model: Omit<StoredModel, "weights">;
  tensors: Network["tensors"];
  classPositionApart?: boolean;
}

export async function decodeBareModel(file: OpenFile, settings: Settings = {}): Promise<StoredModel> {
  const { model, tensors, classPositionApart } = await surveyBareModel(file, settings);
  const weights = await loadTensors(tensors, file.name);
  for (const [name, { values }] of weights) checkFinite(values, tensors.get(name)!.origins[0], file.name);
  if (classPositionApart) moveClassPosition(weights, "pos_embed", "cls_token");
  return { ...model, weights };
}

/** Reads only the list of tensors, and makes every refusal that needs no more. */
export async function surveyBareModel(file: OpenFile, settings: Settings): Promise<Survey> {
  const source = file.name;
  checkCheckpointSize(source, file.size);
  const stored = await listTensors(file);
  const network = findNetwork(stored, settings.from, source);
  const read = network.naming.family === "vit" ? readViT : readCnn;
  const { architecture, conventions, positions, classPositionApart } = read(network, settings, source);
  checkArchitecture(architecture, source);

  const shapes = modelShapes(architecture, 0);
  if (positions) shapes.set("pos_embed", positions);
  const tensors = selectTensors(network, architecture, shapes, source);
  checkLoadable(tensors, source);
  const [classCount] = tensors.get(`${definitionOf(architecture).head}.bias`)?.shape ?? [0];
  if (classCount > MOST_CLASSES)
    throw new InputError(`${source} has a head of more than ${MOST_CLASSES} classes. Save it without one.`);
  if (settings.classes && classCount === 0)
    throw new InputError(`${source} has no head that can be used, so leave #classes out.`);

  const { crop, filter, mean, std } = { ...conventions, ...settings };
  const taken = new Set([...tensors.values()].flatMap(({ origins }) => origins));
  const left = [...stored.keys()].filter((name) => !taken.has(name));
  const assumed = Object.entries(conventions).filter(([key]) => !(key in settings));
  const model: Survey["model"] = {
    architecture,
    preprocessing: { interpolation: filter, cropFraction: crop, cropMode: "center", mean, std },
    classes: classNames(settings.classes, classCount, `${source}#classes`),
    antialiasPositions: antialiasesPositions(network),
  };
  model.notes = [`${source} ${accountOf(model, network, taken.size, left)}`];
  if (assumed.length > 0) {
    model.notes.push(
      `A file of weights does not record these, so they are its family's usual ones: ${formatSettings(Object.fromEntries(assumed))}. ` +
        `To change one${classCount > 0 && !settings.classes ? ", or to give #classes=A,B" : ""}, write it after the file's name.`,
    );
  }
  return { model, tensors, classPositionApart };
}

function readViT(network: Network, settings: Settings, source: string): Reading {
  const shapes = vitShapesOf(network.tensors, source);
  const { grid, classPositionApart, ...told } = shapes;
  const conventions = vitConventions(shapes, network, source);
  const { heads, pool, size } = { ...conventions, ...settings };
  if (!heads) {
    throw new InputError(
      `${source} does not record how many attention heads it has, and a width of ${told.width} has no usual number. Add #heads=N after the file's name.`,
    );
  }
  const unnamed = {
    ...told,
    imageSize: size,
    heads,
    normEpsilon: normEpsilonOf(network),
    ...applying({ averagePooling: pool === "avg" }),
  };
  const rows = prefixPositions(told) + Number(classPositionApart) + grid * grid;
  const architecture = { name: nearestName({ ...unnamed, imageSize: grid * told.patchSize }), ...unnamed };
  return {
    architecture,
    conventions,
    positions: told.ropeBase ? undefined : [1, rows, told.width],
    classPositionApart,
  };
}

function readCnn({ tensors }: Network, settings: Settings, source: string): Reading {
  const name = nearestCnn(tensors);
  const misplaced = ["heads", "pool"].find((key) => key in settings);
  if (misplaced) throw new InputError(`${source} is a CNN, so leave #${misplaced} out.`);
  const conventions = cnnConventions(name);
  return { architecture: { family: "cnn", name, imageSize: settings.size ?? conventions.size }, conventions };
}

/** Says what was taken and what was left, the latter by the first part of each name that is not the network's. */
function accountOf(
  { architecture, classes }: Survey["model"],
  network: Network,
  taken: number,
  left: string[],
): string {
  const route = network.prefix.split(".");
  const branchOf = (name: string): string => {
    if (name.endsWith(".num_batches_tracked") && name.startsWith(network.prefix))
      return "num_batches_tracked";
    const parts = name.split(".");
    return parts.slice(0, parts.findIndex((part, at) => part !== route[at]) + 1 || undefined).join(".");
  };
  const branches = [...groupBy(left, branchOf)].map(([branch, { length }]) => `${branch} (${length})`);
  const head = classes.length > 0 ? `a head of ${classes.length} classes` : "no head";
  return (
    `is read as ${definitionOf(architecture).title}, with ${head}. ` +
    `Taken: ${counted(taken, "tensor")}${network.prefix && ` under ${titleOf(network)}`}. Left: ${someOf(branches) || "none"}.`
  );
}
