// Picking one of the listed adapters, or saying why none will do.
import { InputError, option } from "../../errors.js";
import { driverVariable } from "./files.js";
import type { Grant } from "./granted-gpu.js";
import type { Source } from "./instance.js";

export interface ListedAdapter {
  name: string;
  vendor: string;
  /** Of its driver. */
  description: string;
  software: boolean;
  /** Whether it offers subgroup matrices, which on a GPU are its tensor cores. */
  matrices: boolean;
  source: Source;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** How an adapter is shown. As the value of the `adapter` option, it picks that adapter. */
export function labelOf({ source, name }: ListedAdapter): string {
  return `${source.backend}: ${name}`;
}

/** For when the adapters are another machine's, and cannot be listed. */
export function namesSoftware(wanted: string): boolean {
  return wordsOf(wanted).some((word) => ["software", "lavapipe", "llvmpipe", "swiftshader"].includes(word));
}

/** The first adapter that has all the words, or among several GPUs that have them, the job's. */
export function chooseAdapter(adapters: ListedAdapter[], wanted: string, grant?: Grant): ListedAdapter {
  const words = wordsOf(wanted);
  const matches = adapters.filter((adapter) => {
    const { vendor, software, name } = adapter;
    const aliases = [vendor, software ? "software" : "", name.startsWith("llvmpipe") ? "lavapipe" : ""];
    const known = wordsOf([labelOf(adapter), ...aliases].join(" "));
    return words.length > 0 && words.every((word) => known.includes(word));
  });
  if (adapters.length === 0) throw noAdapter();
  if (matches.length === 0) {
    const list = adapters.map((adapter) => `\n  ${labelOf(adapter)}`).join("");
    throw new InputError(`${option("adapter", wanted)} matches none of this machine's adapters:${list}`);
  }
  // A backend alone names no adapter, so it does not overrule a scheduler.
  const onlyBackend = words.join() === matches[0].source.backend;
  if (grant && onlyBackend) return adapterForJob(matches, grant);
  return matches.find((adapter) => wordsOf(labelOf(adapter)).join() === words.join()) ?? matches[0];
}

/** Dawn opens the first adapter whose name contains the one asked for, as "RTX 3060 Ti" does "RTX 3060". */
export function checkReachable(adapters: ListedAdapter[], { name, source }: ListedAdapter): void {
  const opened = adapters.find((adapter) => adapter.source === source && adapter.name.includes(name))!;
  if (opened.name === name) return;
  throw new InputError(
    `WebGPU cannot open ${name} while it sees ${opened.name}, whose name contains the other's. Hide that card, or use it with ${option("adapter", `"${opened.name}"`)}.`,
  );
}

/** The GPU that a job was given. Any other may be someone else's, and software would waste the job's time. */
export function adapterForJob(adapters: ListedAdapter[], { variable, ids, card }: Grant): ListedAdapter {
  const given = `This job was given ${card ? `the GPU ${card.name}` : "a GPU"} (${variable})`;
  const gpus = adapters.filter(({ software }) => !software);
  // Mesa's driver adds the chip to the card's name, in brackets.
  const [chosen, ...others] = gpus.filter(({ name }) => !card || name.replace(/ \(.*/, "") === card.name);
  if (!chosen) {
    const left = gpus.length > 0 ? "it is not among the adapters" : "no GPU adapter was found";
    const way =
      adapters.length > gpus.length
        ? ` To run on the CPU all the same, pass ${option("adapter", "software")}.`
        : "";
    throw new Error(`${given}, but ${left}. ${whyHidden(ids)}${way}`);
  }
  const alike = others.filter(({ source }) => source.backend === chosen.source.backend);
  if (alike.length > 0 && !(card ? card.firstOfItsName : ids.length > alike.length || ids.includes("0"))) {
    throw new Error(
      `${given}, but ${alike.length + 1} GPUs are visible and WebGPU cannot tell which it is. Have the others hidden, by Slurm's ConstrainDevices, a container or Mesa's device-select layer. To take the first, pass ${option("adapter", `"${chosen.name}"`)}.`,
    );
  }
  return chosen;
}

function whyHidden(ids: string[]): string {
  const { NVIDIA_DRIVER_CAPABILITIES: capabilities } = process.env;
  const variable = driverVariable();
  if (ids.some((id) => id.startsWith("MIG-"))) return "A MIG slice has no Vulkan. Ask for a whole GPU.";
  if (variable) return `${variable}=${process.env[variable]} hides every other driver. Correct or unset it.`;
  if (capabilities && !/graphics|all/.test(capabilities)) {
    return "This container has no Vulkan driver. Start it with graphics in NVIDIA_DRIVER_CAPABILITIES.";
  }
  return "Its graphics driver is missing, as when only CUDA's part of it is installed. Have the vendor's Vulkan driver installed.";
}

export function noAdapter(): Error {
  const variable = driverVariable();
  return new Error(
    variable
      ? `No WebGPU adapter was found with ${variable}=${process.env[variable]}. ` +
          "Correct or unset that variable, then run `lumengrad doctor --setup`."
      : "No WebGPU adapter was found. Run `lumengrad doctor --setup` to get a driver.",
  );
}
