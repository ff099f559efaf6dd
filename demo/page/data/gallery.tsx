// A folder's samples as thumbnails, by class or by patient, and the first rows of its sheet.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { distinct, groupBy } from "../../../src/collections.js";
import type { ImageSource, Sample } from "../../../src/data/dataset.js";
import { counted, listed } from "../../../src/phrases.js";
import type { SheetFacts } from "../../worker/jobs/folder-contents.js";
import type { PickedFile } from "../../worker/picked-files.js";
import { Button } from "../ui/controls.js";
import { Table } from "../ui/parts.js";
import { Thumbnail } from "../ui/pictures.js";
import { withinFolder } from "./folder.js";

const ROWS_AT_ONCE = 6;
const THUMBNAILS_IN_ROW = 8;

interface GalleryProps {
  samples: Sample[];
  files: PickedFile[];
  knowsPatients: boolean;
}

export function Gallery({ samples, files, knowsPatients }: GalleryProps): VNode {
  const [wanted, setWanted] = useState<"label" | "group">("label");
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const by = knowsPatients ? wanted : "label";
  const rows = useMemo(() => [...groupBy(samples, (sample) => sample[by])], [samples, by]);
  const describe = (members: Sample[]): string => {
    const [images, patients] = [
      counted(imagesOf(members).length, "image"),
      distinct(members.map(({ group }) => group)),
    ];
    if (by === "group") return `${images}, ${listed(distinct(members.map(({ label }) => label)))}`;
    return knowsPatients && (patients.length < members.length || members[0].items)
      ? `${images}, ${counted(patients.length, "patient")}`
      : images;
  };
  return (
    <div id="gallery" class="stack">
      {knowsPatients && (
        <div class="switch" role="group" aria-label="Sort the images">
          <Button pressed={by === "label"} onClick={() => setWanted("label")}>
            By class
          </Button>
          <Button pressed={by === "group"} onClick={() => setWanted("group")}>
            By patient
          </Button>
        </div>
      )}
      {rows.slice(0, limit).map(([name, members]) => (
        <figure key={name} class="strip">
          <figcaption>
            <strong dir="auto">{name}</strong> <span>{describe(members)}</span>
          </figcaption>
          <div>
            {spreadOver(members).map((image) => (
              <Thumbnail source={image} files={files} />
            ))}
          </div>
        </figure>
      ))}
      {rows.length > limit && (
        <div class="row">
          <Button onClick={() => setLimit(limit + ROWS_AT_ONCE)}>Show more of the {rows.length}</Button>
        </div>
      )}
    </div>
  );
}

/** A case has many: its cells, frames or tiles. */
function imagesOf(samples: Sample[]): ImageSource[] {
  return samples.flatMap(({ image, items }) => items ?? image);
}

/** Neighbours are often of one patient, so these are taken at even steps. */
function spreadOver(samples: Sample[]): ImageSource[] {
  const images = imagesOf(samples);
  const count = Math.min(THUMBNAILS_IN_ROW, images.length);
  return Array.from({ length: count }, (_, at) => images[Math.floor((at * images.length) / count)]);
}

export function SheetPreview({ sheet: { path, headings, rows, rowCount } }: { sheet: SheetFacts }): VNode {
  const caption = `${withinFolder(path)}: ${rows.length < rowCount ? `the first ${rows.length} of ` : ""}${counted(rowCount, "row")}`;
  return (
    <div class="sheet">
      <Table caption={caption} header={headings} rows={rows} />
    </div>
  );
}
