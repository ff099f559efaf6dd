import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ViewPreprocessing } from "../../../src/data/dataset.js";
import { resample } from "../../../src/data/images/resample.js";
import { mean, sum } from "../../../src/evaluate/cases.js";
import { drawHeatMap } from "../../../src/evaluate/heat-map-overlay.js";
import type { Responses } from "../../worker/jobs/responses.js";
import { PictureView } from "../ui/pictures.js";

const SIDE = 192;
/** The pictures are the network's own views, so all of each was seen. */
const WHOLE: ViewPreprocessing = {
  imageSize: SIDE,
  interpolation: "bicubic",
  cropFraction: 1,
  cropMode: "squash",
};

/** Each pair's two response maps, with a slider through the epochs that this tab has trained. */
export function ResponseMaps({ history }: { history: Responses[] }): VNode {
  const [chosen, setChosen] = useState<number>();
  const at = chosen ?? history.length - 1;
  const { epoch, views, maps, extent } = history[at];
  const overlay = (index: number, label: string): VNode => {
    const picture = resample(views[index], { width: SIDE, height: SIDE }, "bicubic");
    const map = { method: "attention" as const, values: maps[index], extent };
    return <PictureView picture={drawHeatMap(picture, map, WHOLE)} label={label} />;
  };
  return (
    <>
      <h3>Response maps</h3>
      <label class="inline">
        Epoch {epoch}
        <input
          type="range"
          max={history.length - 1}
          value={at}
          onInput={({ currentTarget }) => setChosen(currentTarget.valueAsNumber)}
        />
      </label>
      <div id="responses" class="pairs">
        {Array.from({ length: views.length / 2 }, (_, pair) => (
          <figure class="pair">
            {overlay(2 * pair, "The image's response")}
            {overlay(2 * pair + 1, "Its pair's response")}
            <figcaption>correlation {correlation(maps[2 * pair], maps[2 * pair + 1]).toFixed(2)}</figcaption>
          </figure>
        ))}
      </div>
      <p class="hint">
        How strongly each patch answers the class token, in the ordinary image and in its pair. Bright is
        strong.
      </p>
    </>
  );
}

/** Pearson's, which like the colours overlooks how flat a map is. */
function correlation(first: Float32Array, second: Float32Array): number {
  const [a, b] = [first, second].map((values) => {
    const centre = mean([...values]);
    return Array.from(values, (value) => value - centre);
  });
  const dot = (x: number[], y: number[]): number => sum(x.map((value, at) => value * y[at]));
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)) || 0;
}
