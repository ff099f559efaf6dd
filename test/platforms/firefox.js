// The reference run in headless Firefox, which must be on the PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { lavapipeDriver } from "#dist/node/drivers/files.js";
import { bundle } from "../../scripts/build-pages.js";
import { agrees, FOLDER, OPTIONS } from "./reference.js";

const PATIENCE_MS = 600_000;

const paths = readdirSync(FOLDER, { recursive: true }).filter((path) => path.includes("."));
const served = new Map([
  ["/", '<!doctype html><meta charset="utf-8"><script src="page.js"></script>'],
  ["/page.js", (await bundle("../test/platforms/firefox-page.js", { minify: false })).code],
  ["/job", JSON.stringify({ paths, options: OPTIONS })],
  ...paths.map((path) => [`/${path}`, readFileSync(join(FOLDER, path))]),
]);
const server = createServer(async (request, response) => {
  if (request.url === "/result") server.emit("result", await json(request));
  response.writeHead(served.has(request.url) ? 200 : 404).end(served.get(request.url));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = server.address();

const preferences = {
  "dom.webgpu.enabled": true,
  "gfx.webgpu.ignore-blocklist": true,
  // Whatever else Firefox asks for ends at this server.
  "network.dns.disabled": true,
  "network.proxy.type": 1,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.proxy.http": "127.0.0.1",
  "network.proxy.http_port": port,
  "network.proxy.ssl": "127.0.0.1",
  "network.proxy.ssl_port": port,
};
const profile = mkdtempSync(join(tmpdir(), "lumengrad-firefox-"));
const lines = Object.entries(preferences).map(
  (entry) => `user_pref(${entry.map((each) => JSON.stringify(each))});\n`,
);
writeFileSync(join(profile, "user.js"), lines.join(""));
const firefox = spawn(
  "firefox",
  ["--headless", "--no-remote", "--profile", profile, `http://127.0.0.1:${port}/`],
  {
    env: { VK_ICD_FILENAMES: lavapipeDriver(), ...process.env },
    stdio: "ignore",
    // The command may be a script that starts the browser, so the whole group is stopped.
    detached: true,
  },
);
const closed = once(firefox, "close").then(() => [{ error: "Firefox ended with no result." }]);
try {
  const [{ browser, losses, error }] = await Promise.race([
    once(server, "result", { signal: AbortSignal.timeout(PATIENCE_MS) }),
    closed,
  ]);
  if (error) throw new Error(error);
  process.exitCode = agrees(browser, losses) ? 0 : 1;
} finally {
  if (firefox.exitCode === null) process.kill(-firefox.pid, "SIGKILL");
  server.close().closeAllConnections();
  await closed;
  rmSync(profile, { recursive: true, maxRetries: 5 });
}
