import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

export const COMMIT = "c0ffee".padEnd(40, "0");

/** How the Hub lists a file: weights by their SHA-256, and the rest by Git's hash. */
export function listing(path, bytes) {
  const size = bytes.length;
  const oid = createHash("sha1").update(`blob ${size}\0`).update(bytes).digest("hex");
  const lfs = { oid: createHash("sha256").update(bytes).digest("hex"), size };
  return { type: "file", path, size, oid, ...(path.endsWith(".safetensors") && { lfs }) };
}

/**
 * Serves `files` as the model `name`, on loopback. Set `token` to make it private, or replace
 * `sendWeights` to make the large download go wrong.
 */
export async function startMockHub(name, files) {
  const hub = {
    files,
    requests: [],
    token: undefined,
    sendWeights: (response, bytes) => response.end(bytes),
  };
  const server = createServer((request, response) => {
    const [path] = request.url.split("?");
    const file = path.replace(`/${name}/resolve/${COMMIT}/`, "");
    const entries = [...hub.files].map((entry) => listing(...entry));
    hub.requests.push(path);
    if (hub.token && request.headers.authorization !== `Bearer ${hub.token}`) response.writeHead(401).end();
    else if (path === `/api/models/${name}/revision/main`)
      response.end(JSON.stringify({ id: name, sha: COMMIT }));
    else if (path === `/api/models/${name}/tree/${COMMIT}`) response.end(JSON.stringify(entries));
    else if (path === "/storage/weights") hub.sendWeights(response, hub.files.get("model.safetensors"));
    else if (file === "model.safetensors") response.writeHead(302, { location: "/storage/weights" }).end();
    else if (hub.files.has(file)) response.end(hub.files.get(file));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  hub.url = `http://127.0.0.1:${server.address().port}`;
  hub.stop = () => server.close().closeAllConnections();
  return hub;
}
