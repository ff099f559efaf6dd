// What the page and an exported predictor both have around their views.
import { render, type VNode } from "preact";
import { RESEARCH_NOTICE } from "../../src/report/notices.js";
import { adapter, gpuAdvice, lacksGpu, pageError } from "./engine.js";
import { keepFocus } from "./ui/focus.js";
import { Notice } from "./ui/parts.js";

export function setUpFrame(): void {
  render(<SmallPrint />, document.getElementById("small-print")!);
  keepFocus();
  // A drop that misses would otherwise replace the page with the file.
  window.ondragover = window.ondrop = (event) => event.preventDefault();
}

export function PageNotices(): VNode {
  return (
    <>
      <Notice id="page-error" text={pageError.value} />
      {lacksGpu.value && (
        <div id="no-gpu" class="caution" role="alert">
          <strong>This browser cannot run the model.</strong> {gpuAdvice.value}
        </div>
      )}
    </>
  );
}

function SmallPrint(): VNode {
  const { name, software } = adapter.value ?? {};
  return (
    <>
      <p>{RESEARCH_NOTICE}</p>
      <p>
        Images stay on this computer: the page makes no network request.
        {name && ` Adapter: ${name}${software ? ", a software adapter that runs on the CPU" : ""}.`}
      </p>
    </>
  );
}
