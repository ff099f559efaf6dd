import type { VNode } from "preact";
import { Button } from "../ui/controls.js";
import { activity, setState } from "./activity.js";

/** It stays in view for as long as a job lasts. */
export function ActivityBar(): VNode | null {
  if (!activity.value) return null;
  const { state, headline, detail = "", done = 0 } = activity.value;
  const off = state === "stopping";
  return (
    <div id="activity" class="card">
      <div class="row spread">
        <div>
          <p id="activity-status" role="status">
            {{ working: headline, paused: "Paused", stopping: "Stopping" }[state]}
          </p>
          <p class="hint">{detail} Keep this tab open.</p>
        </div>
        <div class="row">
          <Button id="pause" off={off} onClick={() => setState(state === "paused" ? "working" : "paused")}>
            {state === "paused" ? "Continue" : "Pause"}
          </Button>
          <Button id="stop" off={off} onClick={() => setState("stopping")}>
            Stop
          </Button>
        </div>
      </div>
      <progress value={done} aria-labelledby="activity-status" />
    </div>
  );
}
