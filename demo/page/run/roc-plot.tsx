import type { TargetedPointerEvent, VNode } from "preact";
import type { Cut, Rates } from "./cuts.js";

const TICKS = [0, 25, 50, 75, 100];

/** The plot's square is 100 units wide, so a unit is a percent. */
function placeOf({ sensitivity, specificity }: Rates): [x: number, y: number] {
  return [100 * (1 - specificity), 100 * (1 - sensitivity)];
}

/** Reports the rates under the pointer for as long as it is held down. The keyboard has a slider beside it. */
export function RocPlot(props: { cuts: Cut[]; marked: Rates; onPoint(rates: Rates): void }): VNode {
  const [x, y] = placeOf(props.marked);
  const curve = props.cuts.map((cut) => placeOf(cut).join()).join(" ");
  const follow = (event: TargetedPointerEvent<SVGSVGElement>): void => {
    const { currentTarget: plot, pointerId, clientX, clientY } = event;
    if (event.type === "pointerdown") plot.setPointerCapture(pointerId);
    if (!plot.hasPointerCapture(pointerId)) return;
    const point = new DOMPoint(clientX, clientY).matrixTransform(plot.getScreenCTM()!.inverse());
    props.onPoint({ sensitivity: 1 - point.y / 100, specificity: 1 - point.x / 100 });
  };
  return (
    <svg
      class="roc"
      viewBox="-20 -5 128 123"
      role="img"
      aria-label="ROC curve"
      onPointerDown={follow}
      onPointerMove={follow}
    >
      {TICKS.map((tick) => (
        <>
          <path class="grid" d={`M${tick} 0v100M0 ${tick}h100`} />
          <text x={tick} y={107} text-anchor="middle">
            {100 - tick}%
          </text>
          <text x={-2} y={tick + 1.5} text-anchor="end">
            {100 - tick}%
          </text>
        </>
      ))}
      <text x={50} y={115} text-anchor="middle">
        Specificity
      </text>
      <text transform="translate(-16 50) rotate(-90)" text-anchor="middle">
        Sensitivity
      </text>
      <polygon points={`${curve} 100,100`} />
      <path class="chance" d="M0 100L100 0" />
      <polyline points={curve} />
      <circle cx={x} cy={y} r={3.2} />
    </svg>
  );
}
