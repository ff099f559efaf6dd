import entry from "#kernels/include/entry.wgsl";
import narrowing from "#kernels/include/narrowing.wgsl";

export type DType = "f32" | "f16" | "u32";

/** A .wgsl file with the layout reflected from its declarations. */
export interface Kernel {
  name: string;
  source: string;
  /** The storage buffers, in binding order. */
  buffers: BufferSlot[];
  /** The members of its `params` uniform, which are all 4-byte scalars. */
  params: { name: string; type: "u32" | "i32" | "f32" }[];
}

export interface BufferSlot {
  name: string;
  written: boolean;
  /** Absent for `array<vec4<NAME_t>>`, which takes the float type of whatever is bound. */
  dtype?: DType;
  /** Whether a variant that never touches it can do without its binding. */
  droppable?: boolean;
}

/** What makes one pipeline of a kernel differ from another. */
export interface Variant {
  /** Numbers become `u32` constants, booleans `bool` constants, and strings type aliases. */
  constants: Record<string, number | boolean | string>;
  /** WGSL to append, such as a multiply core. */
  include: string[];
  /** The width that its subgroups must have, on an adapter that lets a kernel choose. */
  subgroupSize?: number;
  /** The buffers that it has no binding for. Each binding costs the host time in every step. */
  dropped?: string[];
}

export const GRID_BINDING: number = 0;
export const PARAMS_BINDING: number = 1;
export const FIRST_BUFFER_BINDING: number = 2;

const ARRAY_BINDING = /@group\(0\) @binding\(\d+\) var<[^>]+> (\w+): array<([\w<>]+)>;/g;
const DIRECTIVE = /^(enable .*|diagnostic\(.*);$/gm;
const MARKED_LOOP = /for \(var (\w+) = 0u; \1 < (\w+); \1\+\+\) \{ \/\/ unroll/;

/** The complete WGSL of one variant. */
export function specialise(
  kernel: Kernel,
  { constants, include, subgroupSize, dropped = [] }: Variant,
): string {
  // Code that is never reached still names those buffers, so each becomes a variable.
  const source = kernel.source.replace(ARRAY_BINDING, (binding, name: string, element: string) =>
    dropped.includes(name) ? `var<private> ${name}: array<${element}, 1>;` : binding,
  );
  const parts = [source, ...include];
  if (!parts.some((part) => part.includes("@compute"))) parts.push(entry);
  parts.push(...storeConversions(kernel, constants));
  let body = unroll(parts.join("\n"), constants);
  const directives = new Set(body.match(DIRECTIVE));
  if (subgroupSize) {
    directives.add("enable subgroup_size_control;");
    body = body.replace("@compute", `@compute @subgroup_size(${subgroupSize})`);
  }
  if (Object.values(constants).includes("f16")) directives.add("enable f16;");
  const declarations = Object.entries(constants).map(([name, value]) => {
    if (typeof value === "string") return `alias ${name} = ${value};`;
    return `const ${name} = ${value}${typeof value === "number" ? "u" : ""};`;
  });
  return [...directives, ...declarations, body.replace(DIRECTIVE, "")].join("\n");
}

/** `as_NAME(value)` turns a vec4f into what the buffer NAME holds, for the buffers that a kernel so writes. */
function storeConversions({ source, buffers }: Kernel, constants: Variant["constants"]): string[] {
  const names = buffers
    .filter(
      ({ name, dtype }) => !dtype && source.includes(`= as_${name}(`) && !source.includes(`fn as_${name}(`),
    )
    .map(({ name }) => name);
  const narrows = (name: string): boolean => constants[`${name}_t`] === "f16";
  const conversions = names.map(
    (name) =>
      `fn as_${name}(value: vec4f) -> vec4<${name}_t> { return ${narrows(name) ? "narrow_to_f16(value)" : "value"}; }`,
  );
  return names.some(narrows) ? [narrowing, ...conversions] : conversions;
}

/** Writes out loops marked `// unroll`: an array stays in registers only if every index is constant. */
function unroll(source: string, constants: Variant["constants"]): string {
  const loop = MARKED_LOOP.exec(source);
  if (!loop) return source;
  const [header, counter, bound] = loop;
  const count = Number(constants[bound] ?? bound.replace(/u$/, ""));
  if (Number.isNaN(count)) throw new Error(`Cannot unroll a loop to ${bound}: the launch does not set it.`);
  const start = loop.index + header.length;
  const end = closingBrace(source, start);
  const body = unroll(source.slice(start, end), constants);
  const copies = Array.from({ length: count }, (_, index) => `{ let ${counter} = ${index}u;${body}}`);
  return source.slice(0, loop.index) + copies.join("\n") + unroll(source.slice(end + 1), constants);
}

function closingBrace(source: string, start: number): number {
  for (let at = start, depth = 1; at < source.length; at++) {
    if (source[at] === "{") depth++;
    if (source[at] === "}" && --depth === 0) return at;
  }
  throw new Error("A loop marked for unrolling has no closing brace.");
}
