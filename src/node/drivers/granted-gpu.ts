// The GPU that a scheduler, or the user, gave this process. Vulkan itself heeds none of these variables.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface Grant {
  /** As in CUDA_VISIBLE_DEVICES=1. */
  variable: string;
  /** Indices or UUIDs. */
  ids: string[];
  /** The card to use, if nvidia-smi knows it. */
  card?: Card;
}

export interface Card {
  name: string;
  /** As in 00000000:3B:00.0. */
  bus: string;
  /** Of cards that share a name, Dawn can open only the first. */
  firstOfItsName: boolean;
}

const VARIABLES = [
  "CUDA_VISIBLE_DEVICES",
  "ROCR_VISIBLE_DEVICES",
  "HIP_VISIBLE_DEVICES",
  "SLURM_STEP_GPUS",
  "SLURM_JOB_GPUS",
];
/** Leaves out the usual ways to say "no GPU": nothing, -1 and NoDevFiles. */
const NAMES_A_GPU = /^\s*(\d|GPU-|MIG-)/;

export async function grantedGpu(): Promise<Grant | undefined> {
  const name = VARIABLES.find((name) => NAMES_A_GPU.test(process.env[name] ?? ""));
  if (!name) return undefined;
  const ids = process.env[name]!.split(",").map((id) => id.trim());
  return { variable: `${name}=${process.env[name]}`, ids, card: await nvidiaCard(ids) };
}

async function nvidiaCard(ids: string[]): Promise<Card | undefined> {
  const query = ["--query-gpu=index,uuid,pci.bus_id,name", "--format=csv,noheader"];
  const { stdout } = await promisify(execFile)("nvidia-smi", query, { timeout: 30_000 }).catch(() => ({
    stdout: "",
  }));
  const cards = (stdout.match(/^\d+, .+/gm) ?? []).map((line) => {
    const [index, uuid, bus, name] = line.split(", ");
    return { index, uuid, bus, name };
  });
  // Where the other cards are hidden from a job, the one that is left has a new index.
  const card =
    cards.length === 1
      ? cards[0]
      : cards.find(({ index, uuid }) => ids.some((id) => id === index || uuid.startsWith(id)));
  if (!card) return undefined;
  const { name, bus } = card;
  return { name, bus, firstOfItsName: cards.find((other) => other.name === name) === card };
}

/** Asks Mesa's device-select layer, where it is installed, to hide all other cards from Vulkan. */
export function exposeOnly({ bus }: Card): void {
  process.env.DRI_PRIME ??= `pci-${bus.slice(-12).toLowerCase().replace(/[:.]/g, "_")}!`;
}
