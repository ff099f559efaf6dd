// Reaching the Hub from a hospital's network: through its proxy, past dropped connections and rate limits.
import { setTimeout } from "node:timers/promises";
import pRetry from "p-retry";
import { EnvHttpProxyAgent, fetch, type RequestInit } from "undici";

const RETRIES = { retries: 5, minTimeout: 250, factor: 2 };
const DEFAULT_TIMEOUT_SECONDS = 30;
/** The Hub counts requests over five minutes. */
const LONGEST_PAUSE_SECONDS = 300;
const DROPPED =
  /^(ECONNRESET|EPIPE|EAI_AGAIN|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;
const CERTIFICATE = /CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

/** A failure that may be over by the next attempt. */
export class PassingFailure extends Error {
  constructor(
    message: string,
    readonly pauseSeconds: number = 0,
  ) {
    super(message);
  }
}

export class Connection {
  private readonly timeoutSeconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
  private readonly proxies = { httpProxy: proxyIn("http_proxy"), httpsProxy: proxyIn("https_proxy") };
  private readonly dispatcher = new EnvHttpProxyAgent({
    ...this.proxies,
    headersTimeout: 1000 * this.timeoutSeconds,
    bodyTimeout: 1000 * this.timeoutSeconds,
  });

  /** As the global `fetch`, but an answer that is not the one asked for throws its cause. */
  readonly fetch = (async (url: string, init: RequestInit): Promise<Response> => {
    const response = (await fetch(url, { ...init, dispatcher: this.dispatcher })) as unknown as Response;
    if (response.ok && !isPage(response)) return response;
    throw await refusalIn(response);
  }) as typeof globalThis.fetch;

  /** Repeats `attempt` after a failure that may pass. The count starts again whenever `progress` has grown. */
  async retrying<T>(attempt: () => Promise<T>, progress: () => number = () => 0): Promise<T> {
    let before = 0;
    const worded = (): Promise<T> => {
      before = progress();
      return attempt().catch((error: Error) => Promise.reject(this.worded(error)));
    };
    return pRetry(worded, {
      ...RETRIES,
      shouldConsumeRetry: () => progress() <= before,
      async shouldRetry({ error }) {
        if (!(error instanceof PassingFailure) || error.pauseSeconds > LONGEST_PAUSE_SECONDS) return false;
        return setTimeout(1000 * error.pauseSeconds, true);
      },
    });
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  /** A connection that failed or broke off comes as a TypeError, with the reason at the end of its causes. */
  private worded(error: Error): Error {
    if (!(error instanceof TypeError) || !error.cause) return error;
    let root: NodeJS.ErrnoException = error;
    while (root.cause instanceof Error) root = root.cause;
    const code = String(root.code);
    const reason = root.message || code;

    if (CERTIFICATE.test(code)) {
      return new Error(
        `its certificate is not trusted (${reason}). If your network inspects HTTPS, set NODE_EXTRA_CA_CERTS to the PEM file of its root certificate`,
      );
    }
    const [, status] = /^Proxy response \((\d+)\)/.exec(reason) ?? [];
    if (status === "407")
      return new Error("the proxy wants a login. Write it as http://USER:PASSWORD@HOST:PORT in HTTPS_PROXY");
    if (status) {
      const Kind = Number(status) >= 500 ? PassingFailure : Error;
      return new Kind(`the proxy answered ${status}. Ask for this site to be allowed`);
    }
    if (/(HEADERS|BODY)_TIMEOUT/.test(code)) {
      return new PassingFailure(
        `nothing came for ${this.timeoutSeconds} s. Set HF_HUB_DOWNLOAD_TIMEOUT to wait longer`,
      );
    }
    if (DROPPED.test(code)) return new PassingFailure(`the connection kept breaking off (${reason})`);
    const proxied = this.proxies.httpProxy || this.proxies.httpsProxy;
    return new Error(
      `the connection failed (${reason}). ${proxied ? "Check HTTPS_PROXY and NO_PROXY" : "If your network has a proxy, set HTTPS_PROXY"}`,
    );
  }
}

/** As curl and pip do, it takes HOST:PORT for http://HOST:PORT. */
function proxyIn(variable: string): string {
  const value = (process.env[variable] || process.env[variable.toUpperCase()] || "").trim();
  const url = value === "" || value.includes("://") ? value : `http://${value}`;
  // The value may hold a password, so no message repeats it.
  if (url === "" || URL.canParse(url)) return url;
  throw new Error(`${variable.toUpperCase()} is not an address. Write it as http://HOST:PORT`);
}

function isPage({ headers }: Response): boolean {
  return headers.get("content-type")?.startsWith("text/html") ?? false;
}

async function refusalIn(response: Response): Promise<Error> {
  const { status, headers, url } = response;
  const body = await response.text();
  if (status === 408 || status === 429 || status >= 500) {
    const why =
      status === 429 ? "too many requests. Try later, or set HF_TOKEN" : "a fault of its own. Try later";
    return new PassingFailure(
      `the server answered ${status}, ${why}`,
      Number(headers.get("retry-after")) || 0,
    );
  }
  const hubCode = headers.get("x-error-code");
  if (hubCode === "GatedRepo") {
    return new Error(
      "the model is gated. Accept its terms on its page there, and set HF_TOKEN to a token of that account",
    );
  }
  if (isPage(response) && !hubCode && status !== 404) {
    const title = /<title[^>]*>\s*([^<\p{Cc}]{1,80})/iu.exec(body)?.[1].trim();
    return new Error(
      `a web page${title ? ` ("${title}")` : ""} came from ${new URL(url).host} in its place, as from a filter or a network's sign-in. Sign in, or ask for huggingface.co and hf.co to be allowed`,
    );
  }
  const advice = [401, 403, 404].includes(status)
    ? ". Check the name; a private or gated model needs HF_TOKEN"
    : "";
  return new Error(`the server answered ${status}${advice}`);
}
