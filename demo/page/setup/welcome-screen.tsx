// The first screen: a drop zone, a picture of the folder that it expects, and a sample.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { syntheticPair } from "../../../src/data/synthetic.js";
import { lacksGpu } from "../engine.js";
import { cannotStartJob } from "../train/activity.js";
import { Button } from "../ui/controls.js";
import { DropArea, PickButton } from "../ui/files.js";
import { useAttempt } from "../ui/hooks.js";
import { Notice } from "../ui/parts.js";
import { PictureView } from "../ui/pictures.js";
import { runSample, showSample, takeFolder } from "./draft.js";

export function WelcomeScreen(): VNode {
  const [error, attempt] = useAttempt();
  const off = lacksGpu.value;
  return (
    <DropArea id="welcome" class="stack" off={off} onDrop={takeFolder}>
      <div class="hero">
        <h1 tabIndex={-1}>Train a classifier on your own images</h1>
        <p class="lead">From a folder to a tested model and its report. No image leaves this computer.</p>
      </div>
      <div class="drop-zone large" aria-disabled={off}>
        <div class="stack">
          <p>Drop a folder of images here</p>
          <PickButton id="data-folder" folder primary off={off} onPick={attempt(takeFolder)}>
            Choose a folder
          </PickButton>
          <span class="hint">The browser may say “upload”, but nothing is sent.</span>
        </div>
        <FolderPicture />
      </div>
      <Notice id="data-error" text={error} />
      <div class="card row spread">
        <div>
          <h2>No images at hand?</h2>
          <p class="hint">Watch a tiny model learn from generated pictures of two kinds of lesion.</p>
        </div>
        <div class="row">
          <Button id="run-sample" primary off={cannotStartJob.value} onClick={attempt(runSample)}>
            Run the sample
          </Button>
          <Button id="show-sample" off={off} onClick={attempt(showSample)}>
            See its folder
          </Button>
        </div>
      </div>
    </DropArea>
  );
}

function FolderPicture(): VNode {
  const pictures = useMemo(() => [0, 1, 2, 3, 4, 5].map((index) => syntheticPair(index, 2, 64).image), []);
  return (
    <figure class="folder-picture">
      <div role="img" aria-label="A folder that holds two folders of images, named benign and malignant">
        <span class="folder">my images</span>
        {["benign", "malignant"].map((name, kind) => (
          <div class="branch">
            <span class="folder">{name}</span>
            {pictures.map(
              (picture, at) => at % 2 === kind && <PictureView picture={picture} label="Generated" />,
            )}
          </div>
        ))}
      </div>
      <figcaption>
        A folder for each diagnosis. Or keep the images as they are, with a sheet (.csv or .xlsx) that lists
        them.
      </figcaption>
    </figure>
  );
}
