import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";

export const COMMIT = "c0ffee".padEnd(40, "0");

/** How the Hub lists a file: weights by their SHA-256, and the rest by Git's hash. */
export function listing(path, bytes, size = bytes.length) {
  const oid = createHash("sha1").update(`blob ${size}\0`).update(bytes).digest("hex");
  const lfs = { oid: createHash("sha256").update(bytes).digest("hex"), size };
  return { type: "file", path, size, oid, ...(!path.endsWith(".json") && { lfs }) };
}

/**
 * Serves `files` as the model `name`, on loopback. Set `token` to make it private, or replace
 * `sendWeights` to make the large download go wrong. `intercept` answers any request for which it returns true.
 */
export async function startMockHub(name, files, tls) {
  const hub = {
    files,
    requests: [],
    /** The first byte of each request for the weights. */
    starts: [],
    /** By file, where the listing is to give another size than the true one. */
    listedSizes: {},
    /** The files that were asked for whole. */
    downloads: [],
    knowsRanges: true,
    token: undefined,
    intercept: () => false,
    sendWeights: (response, bytes) => response.end(bytes),
  };
  const sendWeights = ({ headers }, response) => {
    const start = Number(/\d+/.exec(headers.range ?? "0"));
    hub.starts.push(start);
    response.statusCode = start > 0 ? 206 : 200;
    hub.sendWeights(response, hub.files.get("model.safetensors").subarray(start));
  };
  const sendFile = ({ headers }, response, file) => {
    const [, first, last] = (hub.knowsRanges && /(\d+)-(\d+)/.exec(headers.range ?? "")) || [];
    if (last)
      return response.writeHead(206).end(hub.files.get(file).subarray(Number(first), Number(last) + 1));
    if (!headers.range) hub.downloads.push(file);
    response.end(hub.files.get(file));
  };
  const answer = (request, response) => {
    const [path] = request.url.split("?");
    const file = decodeURIComponent(path).replace(`/${name}/resolve/${COMMIT}/`, "");
    const entries = [...hub.files].map(([path, bytes]) => listing(path, bytes, hub.listedSizes[path]));
    hub.requests.push(path);
    if (hub.intercept(response)) return;
    if (hub.token && request.headers.authorization !== `Bearer ${hub.token}`) response.writeHead(401).end();
    else if (path === `/api/models/${name}/revision/main`)
      response.end(JSON.stringify({ id: name, sha: COMMIT }));
    else if (path === `/api/models/${name}/tree/${COMMIT}`) response.end(JSON.stringify(entries));
    else if (path === "/storage/weights") sendWeights(request, response);
    else if (file === "model.safetensors") response.writeHead(302, { location: "/storage/weights" }).end();
    else if (hub.files.has(file)) sendFile(request, response, file);
    else response.writeHead(404).end();
  };
  const server = tls ? createSecureServer(tls, answer) : createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  hub.url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  hub.stop = () => server.close().closeAllConnections();
  return hub;
}

/** A proxy on loopback that leads to `hub` alone. Set `login` to make it ask for one. */
export async function startMockProxy(hub) {
  const proxy = { tunnels: [], login: undefined };
  const server = createServer().on("connect", ({ url, headers }, client) => {
    if (proxy.login && headers["proxy-authorization"] !== `Basic ${btoa(proxy.login)}`)
      return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    proxy.tunnels.push(url);
    const upstream = connect(new URL(hub.url).port, "127.0.0.1");
    client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    client
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .on("error", () => client.destroy())
      .pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.address = `127.0.0.1:${server.address().port}`;
  proxy.stop = () => server.close();
  return proxy;
}
