import { spawn } from "node:child_process";
import { once } from "node:events";
import { MAIN } from "./command.js";

/** Runs `lumengrad demo` on a free port. */
export async function serveDemo() {
  const stdio = ["ignore", "pipe", "ignore"];
  const server = spawn(process.execPath, [MAIN, "demo", "--port", "0", "--init", "none"], { stdio });
  process.on("exit", () => server.kill());
  const [line] = await once(server.stdout, "data");
  return { url: line.toString().trim(), close: () => server.kill() };
}
