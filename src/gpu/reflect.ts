import { WgslReflect } from "wgsl_reflect/wgsl_reflect.module.js";
import { InputError } from "../errors.js";
import { FIRST_BUFFER_BINDING, PARAMS_BINDING, type BufferSlot, type Kernel } from "./kernel.js";

type Type = WgslReflect["storage"][number]["type"];

const RESOURCE = /^\s*var<(storage|uniform)[^;]*;/gm;
const STRUCT = /^\s*struct \w+\s*\{[^}]*\}/gm;

/**
 * Numbers a kernel's bindings, and reads their layout from its declarations. `droppable` promises that the kernel
 * still compiles when an array that it leaves unbound is a private one of one element, as ours do.
 */
export function reflectKernel(name: string, wgsl: string, { droppable = false } = {}): Kernel {
  let nextBuffer = FIRST_BUFFER_BINDING;
  const declarations: string[] = wgsl.match(STRUCT) ?? [];
  const source = wgsl.replace(RESOURCE, (declaration: string, space: string) => {
    const binding = space === "uniform" ? PARAMS_BINDING : nextBuffer++;
    const numbered = declaration.replace("var", `@group(0) @binding(${binding}) var`);
    declarations.push(numbered);
    return numbered;
  });

  // wgsl_reflect cannot parse every function body, and needs none.
  const { storage, uniforms } = new WgslReflect(declarations.join("\n"));
  if (uniforms.length > 1) throw new InputError(`${name}: a kernel takes one uniform, a struct of scalars.`);
  const params = (uniforms[0]?.type.members ?? []).map(({ name: member, type }) => {
    if (type.name === "u32" || type.name === "i32" || type.name === "f32") {
      return { name: member, type: type.name } as const;
    }
    throw new InputError(`${name}: the parameter ${member} must be a u32, an i32 or an f32.`);
  });
  const buffers = storage.map((buffer) => ({
    name: buffer.name,
    written: buffer.access === "read_write",
    dtype: scalarOf(buffer.type),
    droppable: droppable && buffer.isArray && buffer.type.format?.name !== "atomic",
  }));
  return { name, source, buffers, params };
}

function scalarOf(type: Type): BufferSlot["dtype"] {
  if (type.format) return scalarOf(type.format);
  if (/^(f32|vec\df)$/.test(type.name)) return "f32";
  if (/^(u32|vec\du)$/.test(type.name)) return "u32";
  return undefined;
}
