// The command line that the benchmarks share.
import { Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../../dist/errors.js";
import { printTable } from "./table.js";

export function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(text);
}

/** For a flag that takes several counts, apart or with commas. */
export function counts(text, earlier = []) {
  return [...earlier, ...text.split(",").map(count)];
}

/** For a benchmark that has peers. */
export function benchmarkCommand(description) {
  return timingCommand(description)
    .option("--peers", "also run TensorFlow.js, jax-js and, where Python has it, PyTorch")
    .option("--against <folder>", "also run another checkout of lumengrad, which has been built");
}

/** For one whose peers work on tokens. */
export function transformerCommand(description) {
  return benchmarkCommand(description).option(
    "--unpadded",
    "do not pad the WebGPU peers' tokens to a multiple of 8, which they are faster with",
  );
}

export function timingCommand(description) {
  return new Command()
    .description(description)
    .option("--python <program>", "the Python that has torch, for a comparison", "python3")
    .addOption(new Option("--core <core>", "our GEMM core").choices(["auto", "portable", "matrix", "wide"]))
    .addOption(new Option("--precision <precision>", "our precision").choices(["auto", "f32", "mixed"]))
    .option("--runs <count>", "timed runs of each case", count)
    .option("--miniature", "tiny shapes, to see that everything works")
    .option("--json", "print {adapter, rows}")
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2));
}

export function printResult(result, { json }, print = printTable) {
  if (json) console.log(JSON.stringify(result, null, 2));
  else print(result);
}

/** Parses the flags and gives them to `action`. A failure is one line on stderr. */
export async function runCommand(command, action) {
  // Node makes a pipe non-blocking, and a driver that dumps its machine code there would then lose some.
  process.stderr._handle?.setBlocking?.(true);
  try {
    await action(command.parse().opts());
  } catch (error) {
    console.error(error.message);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
