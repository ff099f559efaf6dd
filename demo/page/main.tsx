import "../worker/no-eval.js";
import { signal } from "@preact/signals";
import { render, type VNode } from "preact";
import { BenchmarkView } from "./benchmark-view.js";
import { PageNotices, setUpFrame } from "./frame.js";
import { PredictView } from "./predict/predict-view.js";
import { ActivityBar } from "./train/activity-bar.js";
import { TrainView } from "./train/train-view.js";

const VIEWS = [
  { id: "train", title: "Train", View: TrainView },
  { id: "predict", title: "Predict", View: PredictView },
  { id: "benchmark", title: "Benchmark", View: BenchmarkView },
];

function viewInAddress(): string {
  return (VIEWS.find(({ id }) => location.hash === `#${id}`) ?? VIEWS[0]).id;
}

const current = signal(viewInAddress());
addEventListener("hashchange", () => (current.value = viewInAddress()));

function Links(): VNode[] {
  return VIEWS.map(({ id, title }) => (
    <a href={`#${id}`} aria-current={id === current.value ? "page" : undefined}>
      {title}
    </a>
  ));
}

/** A view that is not on show is only hidden, so that it keeps what was typed into it. */
function Views(): VNode {
  return (
    <>
      <PageNotices />
      {VIEWS.map(({ id, View }) => (
        <section data-view={id} hidden={id !== current.value}>
          <View />
        </section>
      ))}
      <ActivityBar />
    </>
  );
}

setUpFrame();
render(<Links />, document.querySelector("nav")!);
render(<Views />, document.querySelector("main")!);
