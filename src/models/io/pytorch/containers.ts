// Finds the tensors in what a pickle describes, and names each by its path: `teacher.backbone.cls_token`.
import { printable } from "../open-file.js";
import { damaged, overLimit } from "./faults.js";
import { Call, Name } from "./pickle.js";

const MOST_DEPTH = 64;
const MOST_TENSORS = 100_000;
/** A container may be reached by many paths, so the pickle's own length does not bound this. */
const MOST_VISITS = 2_000_000;

/** The call that makes each tensor, by its name. */
export function findTensors(root: unknown, source: string): Map<string, Call> {
  const found = new Map<string, Call>();
  let visits = 0;
  const visit = (value: unknown, path: string, depth: number): void => {
    if (depth > MOST_DEPTH) throw overLimit(source, `containers nested more than ${MOST_DEPTH} deep`);
    const tensor = tensorIn(value);
    if (tensor) {
      const name = printable(path);
      if (found.has(name)) throw damaged(source, `two tensors are called ${name}`);
      if (found.set(name, tensor).size > MOST_TENSORS)
        throw overLimit(source, `more than ${MOST_TENSORS} tensors`);
      return;
    }
    for (const [key, item] of itemsOf(value)) {
      if (++visits > MOST_VISITS) throw overLimit(source, `more than ${MOST_VISITS} items`);
      if (!(item instanceof Object) || (typeof key !== "string" && typeof key !== "number")) continue;
      const step = String(key).slice(0, 500);
      visit(item, path === "" ? step : `${path}.${step}`, depth + 1);
    }
  };
  visit(root, "", 0);
  return found;
}

/** A tensor may be wrapped as a Parameter, or as a subclass. */
function tensorIn(value: unknown): Call | undefined {
  if (isCall(value, /^torch\._utils\._rebuild_parameter(_with_state)?$/)) value = value.args[0];
  if (isCall(value, /^torch\._tensor\._rebuild_from_type(_v2)?$/)) {
    const [maker, , args] = value.args;
    if (maker instanceof Name && Array.isArray(args)) value = new Call(maker.text, args);
  }
  return isCall(value, /^torch\._utils\._rebuild_tensor(_v[23])?$/) ? value : undefined;
}

function isCall(value: unknown, name: RegExp): value is Call {
  return value instanceof Call && name.test(value.name ?? "");
}

/** Those of a list or of any kind of dictionary. */
function* ownItemsOf(value: unknown): Iterable<[unknown, unknown]> {
  if (value instanceof Map || Array.isArray(value)) yield* value.entries();
  if (value instanceof Call) yield* value.items;
  // Python 2 gives an OrderedDict its items as an argument.
  if (isCall(value, /^collections\.OrderedDict$/) && Array.isArray(value.args[0]))
    for (const pair of value.args[0]) yield Array.isArray(pair) ? [pair[0], pair[1]] : [null, null];
}

/** `torch.save(model)` stores a whole Module, whose state holds what its state_dict() would give. */
function* itemsOf(value: unknown): Iterable<[unknown, unknown]> {
  yield* ownItemsOf(value);
  if (value instanceof Call && value.state instanceof Map)
    for (const part of ["_parameters", "_buffers", "_modules"]) yield* ownItemsOf(value.state.get(part));
}
