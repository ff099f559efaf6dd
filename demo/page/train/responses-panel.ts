import type { ViewPreprocessing } from "../../../src/data/dataset.js";
import { resample } from "../../../src/data/images/resample.js";
import { drawHeatMap } from "../../../src/evaluate/heat-map-overlay.js";
import type { Responses } from "../../worker/jobs/responses.js";
import { byId, canvasOf, figureOf } from "../dom.js";

const SIDE = 192;
/** The pictures are the network's own views, so all of each was seen. */
const WHOLE: ViewPreprocessing = {
  imageSize: SIDE,
  interpolation: "bicubic",
  cropFraction: 1,
  cropMode: "squash",
};

/** Each pair's two response maps, with a slider through the epochs seen since the page was opened. */
export class ResponsesPanel {
  private latest?: Responses;
  private readonly history = new Map<number, Responses["maps"]>();
  private readonly slider = byId<HTMLInputElement>("responses-epoch");

  constructor() {
    this.slider.oninput = () => this.draw();
  }

  clear(): void {
    this.history.clear();
    byId("responses-card").hidden = true;
  }

  add(responses: Responses): void {
    const { slider, history } = this;
    const follows = history.size === 0 || slider.value === slider.max;
    this.latest = responses;
    history.set(responses.epoch, responses.maps);
    [slider.min, slider.max] = [String(Math.min(...history.keys())), String(responses.epoch)];
    if (follows) slider.value = slider.max;
    byId("responses-card").hidden = false;
    this.draw();
  }

  private draw(): void {
    const { views, extent } = this.latest!;
    const maps = this.history.get(this.slider.valueAsNumber) ?? this.latest!.maps;
    const overlay = (index: number, description: string): HTMLCanvasElement => {
      const picture = resample(views[index], { width: SIDE, height: SIDE }, "bicubic");
      const map = { method: "attention" as const, values: maps[index], extent };
      return canvasOf(drawHeatMap(picture, map, WHOLE), description);
    };
    const figures = Array.from({ length: views.length / 2 }, (_, pair) => {
      const [image, paired] = [2 * pair, 2 * pair + 1];
      return figureOf(
        [overlay(image, "The image's response"), overlay(paired, "Its pair's response")],
        `correlation ${correlation(maps[image], maps[paired]).toFixed(2)}`,
      );
    });
    byId("responses").replaceChildren(...figures);
    byId("responses-number").textContent = this.slider.value;
  }
}

/** Pearson's, which like the colours overlooks how flat a map is. */
function correlation(first: Float32Array, second: Float32Array): number {
  const [a, b] = [first, second].map((values) => {
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    return Array.from(values, (value) => value - mean);
  });
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, at) => sum + value * y[at], 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
}
