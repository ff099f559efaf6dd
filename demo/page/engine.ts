import { type Remote, wrap } from "comlink";
import { RESEARCH_NOTICE } from "../../src/report/notices.js";
import type { Engine } from "../worker/main.js";
import { byId } from "./dom.js";
import { explain } from "./messages.js";

export function startEngine(): Remote<Engine> {
  return startWorker("worker");
}

/** What scripts/build-pages.js put in the page as text. */
export function heldText(id: string): string {
  return JSON.parse(byId(id).textContent) as string;
}

/** Workers start from a blob of text in the page, the one kind that also starts from `file://`. */
export function startWorker<Api>(id: string): Remote<Api> {
  const source = new Blob([heldText(id)], { type: "text/javascript" });
  const name = new URLSearchParams(location.search).get("core") ?? "auto";
  const worker = new Worker(URL.createObjectURL(source), { name });
  worker.onerror = ({ message }) => {
    byId("page-error").textContent = `The page's worker failed: ${message}. Reload, in a current browser.`;
  };
  return wrap<Api>(worker);
}

/** Names the adapter in the footer, or says why there is none. */
export async function introduce(engine: Remote<Engine>): Promise<{ software: boolean } | undefined> {
  byId("research-notice").textContent = RESEARCH_NOTICE;
  try {
    if (!isSecureContext)
      throw new Error("Browsers offer WebGPU only to pages from https://, localhost or a file. Open it so.");
    const adapter = await engine.describeAdapter();
    const kind = adapter.software ? ", a software adapter that runs on the CPU" : "";
    byId("adapter").textContent = `Adapter: ${adapter.name}${kind}.`;
    return adapter;
  } catch (error) {
    byId("page-error").textContent = explain(error);
    return undefined;
  }
}
