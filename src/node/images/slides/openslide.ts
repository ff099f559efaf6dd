// The slides that OpenSlide reads. Only its levels are asked for, and never its label or macro picture.
import koffi from "koffi";
import type { Box, Picture } from "../../../data/dataset.js";
import { joined } from "../../../data/images/jpeg-segments.js";
import { digestOf } from "../../../data/images/prepare.js";
import { damaged } from "../../../data/images/refusals.js";
import { focalPlaneOf } from "../../../data/slides/focal-planes.js";
import { formatNamed, needsOpenSlide } from "../../../data/slides/names.js";
import { type Level, overviewOf, type Slide } from "../../../data/slides/slide.js";
import { InputError } from "../../../errors.js";
import { openSlideLibraries } from "../../drivers/openslide.js";
import { localFiles } from "../../storage/local-files.js";

interface OpenSlide {
  open(path: string): unknown;
  close(slide: unknown): void;
  error(slide: unknown): string | null;
  property(slide: unknown, name: string): string | null;
  read(slide: unknown, into: Uint32Array, x: number, y: number, level: number, w: number, h: number): void;
  version(): string;
}

/** A slide that OpenSlide has no hash for is known by an overview of this side. */
const DIGEST_SIDE = 256;

let loaded: OpenSlide | undefined;

function load(): OpenSlide | undefined {
  for (const file of loaded ? [] : openSlideLibraries()) {
    try {
      const library = koffi.load(file);
      return (loaded = {
        open: library.func("void *openslide_open(const char *path)"),
        close: library.func("void openslide_close(void *slide)"),
        error: library.func("const char *openslide_get_error(void *slide)"),
        property: library.func("const char *openslide_get_property_value(void *slide, const char *name)"),
        read: library.func(
          "void openslide_read_region(void *slide, _Out_ uint32_t *into, int64_t x, int64_t y, int32_t level, int64_t w, int64_t h)",
        ),
        version: library.func("const char *openslide_get_version()"),
      });
    } catch {
      // It is not there, and the next may be.
    }
  }
  return loaded;
}

/** Undefined where it is not installed. */
export function openSlideVersion(): string | undefined {
  return load()?.version();
}

export async function openWithOpenSlide(path: string): Promise<Slide> {
  const library = load();
  if (!library) {
    const format = needsOpenSlide(path)
      ? `in the ${formatNamed(path)} format`
      : "in DICOM's or Ventana's format";
    throw new InputError(
      `is a slide ${format}, which needs OpenSlide. To get it, run: lumengrad doctor --setup`,
    );
  }
  const focalPlane = await focalPlaneOf(localFiles, path);
  const handle = library.open(path);
  if (!handle) throw damaged("OpenSlide does not recognise it, or a file that belongs with it is missing");
  // OpenSlide's own message may quote the file's tags, and so a patient's name.
  if (library.error(handle)) {
    library.close(handle);
    throw damaged("OpenSlide cannot open it, or a file that belongs with it is missing");
  }
  const text = (name: string): string | null => library.property(handle, `openslide.${name}`);
  const number = (name: string): number => Number(text(name));
  const levels = Array.from({ length: number("level-count") }, (_, index) => {
    const [width, height, downsample] = ["width", "height", "downsample"].map((name) =>
      number(`level[${index}].${name}`),
    );
    return { width, height, downsample };
  });

  function read(level: Level, { x, y, width, height }: Box): Picture {
    const values = new Uint32Array(width * height);
    const [left, top] = [x, y].map((pixels) => Math.round(pixels * level.downsample));
    library!.read(handle, values, left, top, levels.indexOf(level), width, height);
    if (library!.error(handle)) throw damaged("not all of its pixels can be decoded");
    return { width, height, pixels: overWhite(values) };
  }

  const { width, height } = levels[0];
  const origin = { x: number("bounds-x"), y: number("bounds-y") };
  const slide: Slide = {
    facts: { width, height, microns: number("mpp-x") || undefined, origin, focalPlane },
    levels,
    read: (level, box) => Promise.resolve().then(() => read(level, box)),
    async digest() {
      const size = new TextEncoder().encode(`${width} ${height} ${text("quickhash-1")}`);
      const contents = text("quickhash-1") ? [] : [(await overviewOf(slide, DIGEST_SIDE)).pixels];
      return digestOf(joined([size, ...contents]));
    },
    close: () => library.close(handle),
  };
  return slide;
}

/** OpenSlide gives premultiplied ARGB, in which what was not scanned is transparent. */
function overWhite(values: Uint32Array): Uint8Array {
  const pixels = new Uint8Array(4 * values.length);
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    const white = 255 - (value >>> 24);
    pixels[4 * at] = ((value >> 16) & 255) + white;
    pixels[4 * at + 1] = ((value >> 8) & 255) + white;
    pixels[4 * at + 2] = (value & 255) + white;
    pixels[4 * at + 3] = 255;
  }
  return pixels;
}
