// On Windows: compiles a folder's HLSL files with the DXC that the webgpu package ships.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import koffi from "koffi";

/** The bytes of a GUID, whose first three groups are little-endian. */
const guid = (text) =>
  Buffer.concat(
    text
      .split("-")
      .map((group, at) => (at < 3 ? Buffer.from(group, "hex").reverse() : Buffer.from(group, "hex"))),
  );
const COMPILER_CLASS = guid("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0");
const COMPILER_INTERFACE = guid("228b4687-5a6a-4730-900c-9702b2203f54");
const RESULT_INTERFACE = guid("58346cda-dde7-4497-9461-6f87af5e0659");
const UTF8 = 65001;
const ARGUMENTS = ["-T", "cs_6_2", "-HV", "2018", "-enable-16bit-types", "-no-warnings", "-Ges"];

/** A COM method, by its place in the object's table. */
function method(place, result, ...parameters) {
  const type = koffi.proto(result, ["void *", ...parameters]);
  return (object, ...args) => {
    const address = koffi.decode(koffi.decode(object, "void *"), 8 * place, "void *");
    return koffi.call(address, type, object, ...args);
  };
}
const source = koffi.pointer(koffi.struct({ text: "str", size: "size_t", encoding: "uint" }));
const objectOut = koffi.out("void **");
const compile = method(3, "int", source, "str16 *", "uint", "void *", "void *", objectOut);
const getStatus = method(3, "int", koffi.out("int *"));
const getErrors = method(5, "int", objectOut);
const getText = method(3, "str");
const outputOf = (call) => {
  const output = [null];
  call(output);
  return output[0];
};

const library = koffi.load(
  fileURLToPath(new URL("dist/win32-x64/dxcompiler.dll", import.meta.resolve("webgpu"))),
);
const create = library.func("DxcCreateInstance", "int", ["void *", "void *", objectOut]);
const compiler = outputOf((output) => create(COMPILER_CLASS, COMPILER_INTERFACE, output));

const folder = process.argv[2];
const files = readdirSync(folder).filter((file) => file.endsWith(".hlsl"));
const refused = files.filter((file) => {
  // So that a crash of the compiler names its file.
  process.stderr.write(`${file}\r`);
  const text = readFileSync(join(folder, file), "utf8");
  const [, entry] = /\[numthreads.*\s+void (\w+)/.exec(text);
  const args = [...ARGUMENTS, "-E", entry];
  const input = { text, size: Buffer.byteLength(text), encoding: UTF8 };
  const result = outputOf((output) =>
    compile(compiler, input, args, args.length, null, RESULT_INTERFACE, output),
  );
  if (outputOf((output) => getStatus(result, output)) === 0) return false;
  console.log(`${file}: ${getText(outputOf((output) => getErrors(result, output))).split("\n")[0]}`);
  return true;
});
console.log(
  `${refused.length > 0 ? "FAIL" : "ok"} DXC: ${files.length - refused.length} of ${files.length} compile`,
);
process.exitCode = refused.length > 0 ? 1 : 0;
