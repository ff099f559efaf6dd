// Runs before anything is installed, so it imports only from Node.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

function readJson(url) {
  return JSON.parse(readFileSync(url, "utf8"));
}

export function isUpToDate(folder) {
  // npm writes this record of what it installed last, so an interrupted install has none.
  const record = new URL("node_modules/.package-lock.json", folder);
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(new URL("package-lock.json", folder)).packages).every(
    ([path, { version, optional }]) =>
      !path || (path in installed ? installed[path].version === version : optional),
  );
}

/** Makes node_modules in the folder (a URL) match its lockfile, unless it does already. */
export function installDependencies(folder, say) {
  if (isUpToDate(folder)) return;
  say(`Installing the dependencies of ${fileURLToPath(new URL("package.json", folder))} with npm ci.`);
  // Through the shell, since npm is a batch file on Windows. Its output is progress, so it goes to stderr.
  execSync("npm ci --include=dev --no-audit --no-fund", { cwd: folder, stdio: ["ignore", 2, 2] });
}
