// The build turns kernels/include/*.wgsl into text, and every other .wgsl file into a Kernel.
declare module "#kernels/include/*" {
  const source: string;
  export default source;
}

declare module "#kernels/*" {
  const kernel: import("./kernel.js").Kernel;
  export default kernel;
}

declare module "wgsl_reflect/wgsl_reflect.module.js" {
  interface Type {
    name: string;
    format?: Type | null;
    members?: { name: string; type: Type }[];
  }
  export class WgslReflect {
    constructor(source: string);
    uniforms: { name: string; type: Type }[];
    storage: { name: string; type: Type; access: string; isArray: boolean }[];
  }
}
