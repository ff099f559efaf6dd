import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { InvalidArgumentError, Option, type Command } from "commander";
import { InputError } from "../errors.js";
import { outputOptions } from "../workflows/outputs/outputs.js";
import { buildPage, exportPage, type PageOptions } from "../workflows/page.js";
import { platform } from "./common.js";
import { withFlags } from "./flags.js";
import { narrator } from "./narrator.js";
import { formatBytes, say } from "./progress.js";

const LOOPBACK = "127.0.0.1";
/** A browser keeps a run under the page's address, so by default that is always the same. */
const USUAL_PORT = 7355;

export function demoCommand(program: Command): void {
  const command = program
    .command("demo")
    .description("serve the page that checks, trains, reports and predicts in a browser, or write it")
    .option("--port <port>", "on loopback; 0 takes any that is free", portNumber, USUAL_PORT)
    .addOption(new Option("--out <file.html>", "write the page as one file, to hand out").conflicts("port"))
    .option(
      "--init <model>",
      "the starting model in the page: a folder, a file of weights, hf:OWNER/NAME or none (default: pretrained)",
    );
  withFlags(command, outputOptions).action(run);
}

async function run({ port, out, init, force }: Partial<PageOptions> & { port: number }): Promise<void> {
  const onEvent = narrator();
  if (out === undefined) return serve(await buildPage(platform, { init, onEvent }), port);
  const { path, bytes } = await exportPage(platform, { out, init, force, onEvent });
  console.log(`Wrote ${path} (${formatBytes(bytes)}). Open it in a browser with WebGPU.`);
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Write a whole number from 0 to 65535.");
}

/** The page is one file, so no request's path ever reaches the disk. */
async function serve(page: Uint8Array, port: number): Promise<void> {
  const server = createServer(({ method, url = "" }, response) => {
    if (!/^\/(index\.html)?(\?|$)/.test(url)) response.writeHead(404).end();
    else if (method !== "GET" && method !== "HEAD") response.writeHead(405, { allow: "GET, HEAD" }).end();
    else response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${cause.code})`;
    throw new InputError(`Port ${port} ${reason}. Choose another with --port.`, { cause });
  });
  console.log(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`);
  say("Open that address in a browser with WebGPU. Ctrl-C stops the server.");
}
