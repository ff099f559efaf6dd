// The list of runs, beside either one of them or the way to a new one.
import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { adapterKnown, pageError } from "../engine.js";
import { explain } from "../messages.js";
import { statusOf } from "../run/run-facts.js";
import { RunScreen } from "../run/run-screen.js";
import { draft } from "../setup/draft.js";
import { SetupScreen } from "../setup/setup-screen.js";
import { findHeldStart } from "../setup/starts.js";
import { WelcomeScreen } from "../setup/welcome-screen.js";
import { Button } from "../ui/controls.js";
import { Notice } from "../ui/parts.js";
import { openStore, runs, shownId, shownRun, unreadable } from "./runs.js";

const isReady = signal(false);
const report = (error: unknown): void => void (pageError.value = explain(error));
void Promise.all([adapterKnown, findHeldStart().catch(report), openStore().catch(report)]).then(
  () => (isReady.value = true),
);

export function TrainView(): VNode | null {
  const run = shownRun.value;
  useEffect(() => void scrollTo(0, 0), [run?.id, draft.value]);
  if (!isReady.value) return null;
  return (
    <div class={runs.value.length > 0 ? "with-sidebar" : undefined}>
      {runs.value.length > 0 && <RunList />}
      <div class="stack screen">
        <Notice id="runs-error" text={unreadable.value.join("\n")} />
        {run && <RunScreen key={run.id} run={run} />}
        {!run && (draft.value ? <SetupScreen key={draft.value} draft={draft.value} /> : <WelcomeScreen />)}
      </div>
    </div>
  );
}

function RunList(): VNode {
  return (
    <aside aria-label="Runs">
      <Button id="show-new-run" pressed={!shownRun.value} onClick={() => (shownId.value = undefined)}>
        + New run
      </Button>
      <ul id="run-list">
        {runs.value.map((run) => (
          <li key={run.id}>
            <Button pressed={run.id === shownId.value} onClick={() => (shownId.value = run.id)}>
              <strong dir="auto">{run.name}</strong>
              <span class="hint">{statusOf(run)}</span>
            </Button>
          </li>
        ))}
      </ul>
    </aside>
  );
}
