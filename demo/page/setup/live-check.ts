// The check of a draft, which runs unasked and again whenever the data or the settings change.
import { proxy } from "comlink";
import { useEffect, useState } from "preact/hooks";
import type { Sample } from "../../../src/data/dataset.js";
import { wordOptions } from "../../../src/errors.js";
import type { CheckResult } from "../../../src/workflows/check.js";
import type { PageEvent } from "../../worker/jobs/session.js";
import { adapter } from "../engine.js";
import { explain } from "../messages.js";
import { inBackground, isBusy, jobs } from "../train/activity.js";
import type { Draft } from "./draft.js";
import { startOf } from "./starts.js";

/** So that it does not begin again at every key that is typed. */
const DELAY_MS = 400;

export interface LiveCheck {
  /** They may be of earlier choices, so that the screen does not empty while it checks again. */
  findings?: CheckResult;
  samples?: Sample[];
  /** What was said while the starting model and the folder were opened. */
  notes?: string[];
  contactSheet?: string;
  /** Why the present choices were refused. */
  error?: string;
  /** Whether the findings or the error are of the present choices. */
  isCurrent: boolean;
  /** Whether the findings are at least of the data as it is now read. */
  isOfData: boolean;
  /** The settings that the recipe chose, in words. */
  decided?: Record<string, string | undefined>;
  progress?: string;
  /** Present if the contact sheet and the timing wait to be asked for. */
  rehearse?: () => void;
}

export function useLiveCheck(draft: Draft): LiveCheck {
  const [state, setState] = useState<Partial<LiveCheck> & { of?: string; ofData?: string }>({});
  const [askedOf, setAskedOf] = useState<string>();
  const { reading, settings, model } = draft;
  const source = reading.choice.value;
  const [key, dataKey] = [JSON.stringify([source, settings]), JSON.stringify(source)];
  // A software adapter takes minutes to compile a model's kernels, and cannot be interrupted meanwhile.
  const rehearses = !adapter.value?.software || askedOf === key;
  const canRun = reading.isAnswered && !isBusy.value;

  useEffect(() => {
    if (!canRun) return;
    const stopper = new AbortController();
    const update = (change: typeof state): void => {
      if (!stopper.signal.aborted) setState((earlier) => ({ ...earlier, ...change }));
    };
    const notes: string[] = [];
    const decided: LiveCheck["decided"] = {};
    const tell = (event: PageEvent): void => {
      if (event.kind === "progress")
        update({ progress: `${event.activity}: ${event.done} of ${event.total}` });
      if (event.kind === "status") wordOptions(event.text, (name, value) => (decided[name] ??= value) ?? "");
      if (event.kind === "note") notes.push(event.text);
      if (event.kind === "contact sheet") update({ contactSheet: event.url });
      if (event.kind === "findings")
        update({
          of: key,
          ofData: dataKey,
          decided,
          findings: event.findings,
          samples: event.samples,
          notes,
        });
    };
    const materials = { files: reading.folder.files, start: startOf(model.value) };
    const job = (): Promise<void> => jobs.checkData({ source, settings, rehearses }, materials, proxy(tell));
    update({
      error: undefined,
      progress: undefined,
      contactSheet: undefined,
      ...(state.error && { of: undefined }),
    });
    const timer = setTimeout(
      () =>
        void inBackground(job, stopper).catch((cause: unknown) => update({ of: key, error: explain(cause) })),
      state.findings ? DELAY_MS : 0,
    );
    return () => {
      clearTimeout(timer);
      stopper.abort();
    };
  }, [key, rehearses, canRun, model.value.ownStart]);

  return {
    ...state,
    isCurrent: state.of === key,
    isOfData: state.ofData === dataKey,
    rehearse: rehearses ? undefined : () => setAskedOf(key),
  };
}
