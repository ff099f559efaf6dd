// The page's workers, and what the first of them finds out about the GPU.
import { computed, signal } from "@preact/signals";
import { type Remote, wrap } from "comlink";
import type { Engine } from "../worker/main.js";
import { explain } from "./messages.js";

/** A failure that belongs to no one control. */
export const pageError = signal("");

/** What scripts/build-pages.js put in the page as text. */
export function heldText(id: string): string {
  return JSON.parse(document.getElementById(id)!.textContent) as string;
}

/** Workers start from a blob of text in the page, the one kind that also starts from `file://`. */
export function startWorker<Api>(id: string): Remote<Api> {
  const source = new Blob([heldText(id)], { type: "text/javascript" });
  const name = new URLSearchParams(location.search).get("core") ?? "auto";
  const worker = new Worker(URL.createObjectURL(source), { name });
  worker.onerror = ({ message }) => {
    pageError.value = `The page's worker failed: ${message}. Reload, in a current browser.`;
  };
  return wrap<Api>(worker);
}

/** It predicts, and draws thumbnails. */
export const engine = startWorker<Engine>("worker");

export const adapter = signal<{ name: string; software: boolean }>();
/** Why there is no adapter, and what to do about it. */
export const gpuAdvice = signal("");
export const lacksGpu = computed(() => gpuAdvice.value !== "");

export const adapterKnown: Promise<unknown> = engine.describeAdapter().then(
  (found) => (adapter.value = found),
  (error: unknown) => (gpuAdvice.value = explain(error)),
);
