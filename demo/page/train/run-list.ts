import type { RunState } from "../../worker/jobs/run-state.js";
import { byId, element } from "../dom.js";
import { statusOf } from "./run-facts.js";

export function showRunList(
  runs: RunState[],
  { shown, training }: { shown?: string; training?: string },
  choose: (id: string) => void,
): void {
  const focused = document.activeElement?.id;
  const items = runs.map((run) => {
    const button = element(
      "button",
      { id: `run-${run.id}`, ariaCurrent: String(run.id === shown), onclick: () => choose(run.id) },
      element("strong", {}, run.name),
      element("span", { className: "hint" }, statusOf(run, run.id === training)),
    );
    return element("li", {}, button);
  });
  byId("run-list").replaceChildren(...items);
  byId("run-list").hidden = runs.length === 0;
  byId("no-runs").hidden = runs.length > 0;
  // The list is drawn anew after each epoch, which must not take the keyboard's place in it away.
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
