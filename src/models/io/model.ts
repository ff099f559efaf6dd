// A model's files as bytes, to and from a StoredModel. Where the bytes live is the caller's business.
import { InputError } from "../../errors.js";
import { fitsClasses } from "../covariates.js";
import { definitionOf } from "../families.js";
import { modelShapes, pooledShapes } from "../layout.js";
import { CLASSIFIER } from "../pooling.js";
import type { StoredModel, Weights } from "../stored.js";
import { checkArchitecture, checkTensors, classNames, storedShapes } from "./checks.js";
import { foldHead, foldingOf, unfoldHead } from "./folded-head.js";
import { decodeJson } from "./json.js";
import { listTensors } from "./listing.js";
import { loadTensors, openBytes } from "./open-file.js";
import { decodeSafetensors, encodeSafetensors } from "./safetensors.js";
import { parseTimmConfig, timmConfigOf, type TimmConfig } from "./timm-config.js";
import { withPackedGate } from "./timm-vit.js";
import {
  parseProcessorConfig,
  parseTransformersConfig,
  transformersArchitecture,
  type TransformersConfig,
} from "./transformers-config.js";
import { convertTransformersWeights } from "./transformers-weights.js";
import { hasPackedGate, packWeights } from "./vit-layouts.js";

export const CONFIG_FILE = "config.json";
const PROCESSOR_FILE = "preprocessor_config.json";
const WEIGHTS_FILE = "model.safetensors";
/** The names of the weights that a config.json describes, from the most wanted. */
export const WEIGHTS_FILES: readonly string[] = [WEIGHTS_FILE, "pytorch_model.bin"];

export type FileReader = (file: string) => Promise<Uint8Array>;

interface Folder {
  read: FileReader;
  source: string;
  weightsName: string;
}

/** Many published models have a config.json of their authors' own, which says nothing that lumengrad can use. */
export function describesModel(configBytes: Uint8Array, source: string): boolean {
  const json = decodeJson(configBytes, `${source}/${CONFIG_FILE}`);
  return json instanceof Object && ("architecture" in json || "model_type" in json);
}

/** What goes with this config.json and its weights. An unsupported model is refused here, before they are fetched. */
export function companionFiles(configBytes: Uint8Array, source: string): string[] {
  return "model_type" in parseConfig(configBytes, source) ? [PROCESSOR_FILE] : [];
}

/** Reads either layout. `source` names the folder in errors. */
export async function decodeModel(
  read: FileReader,
  source: string,
  weightsName: string = WEIGHTS_FILE,
): Promise<StoredModel> {
  const config = parseConfig(await read(CONFIG_FILE), source);
  const folder = { read, source, weightsName };
  return "model_type" in config ? decodeTransformers(config, folder) : decodeTimm(config, folder);
}

/** The files of a model folder, by name. config.json comes last, as the mark of a complete folder. */
export function encodeModel(model: StoredModel): Map<string, Uint8Array> {
  const { architecture, classes } = model;
  const weights = withoutTrainingModules(model.weights);
  const shapes = model.pooling
    ? pooledShapes(architecture, model.pooling, classes.length)
    : modelShapes(architecture, classes.length);
  checkTensors(weights, shapes, "The model to save");
  const saved = foldHead({ architecture, weights }, foldingOf(model));
  return new Map([
    [WEIGHTS_FILE, encodeSafetensors(saved.weights, { format: "pt", ...saved.metadata })],
    [CONFIG_FILE, new TextEncoder().encode(`${JSON.stringify(timmConfigOf(model), null, 2)}\n`)],
  ]);
}

function parseConfig(bytes: Uint8Array, source: string): TimmConfig | TransformersConfig {
  const file = `${source}/${CONFIG_FILE}`;
  const json = decodeJson(bytes, file);
  if (json instanceof Object && "architecture" in json) return parseTimmConfig(json, file);
  if (json instanceof Object && "model_type" in json) return parseTransformersConfig(json, file);
  throw new InputError(
    `${file} has neither "architecture" nor "model_type". Use a model saved by lumengrad, timm or Transformers, or pass the file of its weights.`,
  );
}

async function readWeights({
  read,
  source,
  weightsName,
}: Folder): Promise<{ weights: Weights; metadata: Record<string, string> }> {
  const [bytes, path] = [await read(weightsName), `${source}/${weightsName}`];
  return weightsName === WEIGHTS_FILE
    ? decodeSafetensors(bytes, path)
    : { weights: await loadTensors(await listTensors(openBytes(path, bytes)), path), metadata: {} };
}

async function decodeTimm(config: TimmConfig, folder: Folder): Promise<StoredModel> {
  const { source, weightsName } = folder;
  const { preprocessing, reading, pooling, covariates, decision, folding, provenance, likeness } = config;
  const [configFile, weightsFile] = [`${source}/${CONFIG_FILE}`, `${source}/${weightsName}`];
  let { architecture } = config;
  checkArchitecture(architecture, configFile);
  const { weights, metadata } = await readWeights(folder);
  if (architecture.family === "vit") {
    packWeights(weights, !!architecture.ropeBase);
    if (hasPackedGate(weights)) architecture = withPackedGate(architecture);
  }
  // PyTorch counts each batch norm's steps, and does without the count when it loads.
  for (const name of weights.keys()) if (name.endsWith(".num_batches_tracked")) weights.delete(name);
  const head = weights.get(`${pooling ? CLASSIFIER : definitionOf(architecture).head}.weight`);
  const classCount = head ? (pooling ? head.shape[0] : (config.classCount ?? head.shape[0])) : 0;
  const shapes = pooling
    ? pooledShapes(architecture, pooling, classCount)
    : storedShapes(architecture, classCount, weights.get("pos_embed"));
  checkTensors(withoutTrainingModules(weights), shapes, weightsFile);
  const classes = classNames(config.labels, classCount, configFile);
  if (decision?.positive !== undefined && !classes.includes(decision.positive))
    throw new InputError(
      `${configFile}: the positive class "${decision.positive}" is not one of the model's.`,
    );
  if (folding && folding.offsets.length !== classes.length)
    throw new InputError(
      `${configFile}: lumengrad.folded is another model's. Put back the file that the run wrote.`,
    );
  if (covariates && !fitsClasses(covariates, classes.length))
    throw new InputError(
      `${configFile}: lumengrad.covariates is another model's. Put back the file that the run wrote.`,
    );
  if (provenance && provenance.images.length !== classes.length)
    throw new InputError(`${configFile}: lumengrad.provenance is another model's. Delete that key.`);
  return {
    architecture,
    preprocessing,
    classes,
    weights: unfoldHead({ architecture, weights }, { metadata, folding, source: weightsFile }),
    antialiasPositions: true,
    ...(reading && { reading }),
    ...(pooling && { pooling }),
    ...(covariates && { covariates }),
    ...(decision && { decision }),
    ...(provenance && { provenance }),
    ...(likeness && { likeness }),
  };
}

async function decodeTransformers(config: TransformersConfig, folder: Folder): Promise<StoredModel> {
  const { read, source, weightsName } = folder;
  const [configFile, weightsFile] = [`${source}/${CONFIG_FILE}`, `${source}/${weightsName}`];
  const processorFile = `${source}/${PROCESSOR_FILE}`;
  const processor = decodeJson(await read(PROCESSOR_FILE), processorFile);
  const { imageSize, preprocessing } = parseProcessorConfig(processor, config, processorFile);
  const architecture = transformersArchitecture(config, imageSize);
  checkArchitecture(architecture, configFile);
  const { weights: stored } = await readWeights(folder);
  const weights = convertTransformersWeights(stored, config, architecture, weightsFile);
  const classes = classNames(
    config.id2label ?? undefined,
    weights.get("head.bias")?.shape[0] ?? 0,
    configFile,
  );
  const antialiasPositions = !!architecture.registers;
  return { architecture, preprocessing, classes, weights, antialiasPositions };
}

/** An objective's own layers. `sam.` is older than the prefix that the others share. */
function withoutTrainingModules(weights: Weights): Weights {
  return new Map([...weights].filter(([name]) => !/^(objective|sam)\./.test(name)));
}
