import applyKernel from "#kernels/image/apply_augmentations.wgsl";
import candidatesKernel from "#kernels/image/canny_candidates.wgsl";
import linkKernel from "#kernels/image/canny_link.wgsl";
import tablesKernel from "#kernels/image/clahe_tables.wgsl";
import { Tensor } from "../../autograd/tensor.js";
import { AUGMENTATION_KINDS, type Augmentation } from "./augmentations.js";

/** Where a kernel that includes feed_output.wgsl puts its pixels. */
export interface FeedOutput {
  images: Tensor;
  /** The same pixels as RGBA bytes, if another stage follows. */
  levels?: Tensor;
  normalisation: Record<string, number>;
}

/** CLAHE's tiles along a side. */
const TILES = 8;
const LEVELS = 256;
const ROW_LENGTH = 8;

const codeOf = (kind: Augmentation["kind"]): number => AUGMENTATION_KINDS.indexOf(kind) + 1;
const CODES = Object.fromEntries(AUGMENTATION_KINDS.map((kind) => [kind.toUpperCase(), codeOf(kind)]));

/** Gives each image its own augmentation, or leaves its output as an earlier kernel wrote it. */
export class AugmentationStage {
  private readonly augmentations: Tensor;
  private readonly size: number;

  /** `source` holds the images as RGBA bytes. Without `canny`, that kind's kernels are left out. */
  constructor(source: Tensor, { images, levels, normalisation }: FeedOutput, { canny }: { canny: boolean }) {
    const { device, rows: count } = images;
    const [batch, size] = images.shape;
    const augmentations = (this.augmentations = Tensor.zeros(device, [batch, ROW_LENGTH]));
    this.size = size;

    const tile = tileSide(size);
    const tables = Tensor.empty(device, [batch, TILES, TILES, LEVELS]);
    device.launch(tablesKernel, {
      bind: { source, augmentations, tables },
      params: { size, tile, scale: (LEVELS - 1) / tile ** 2 },
      constants: { ...CODES, TILES, LEVELS },
      groups: batch * TILES ** 2,
      workgroup: 64,
    });

    const parents = canny ? source.like() : undefined;
    for (const kernel of canny ? [candidatesKernel, linkKernel] : []) {
      device.launch(kernel, {
        bind: { source, augmentations, parents },
        params: { count, size },
        constants: CODES,
        threads: count,
      });
    }

    device.launch(applyKernel, {
      bind: { source, augmentations, tables, parents, images, levels },
      params: { count, size, tiles_per_pixel: 1 / tile, ...normalisation },
      constants: { ...CODES, TILES, LEVELS, KEEP_LEVELS: levels !== undefined },
      threads: count,
    });
  }

  /** One for each image, for the program's next run. */
  write(augmentations: (Augmentation | undefined)[]): void {
    const rows = new Float32Array(augmentations.length * ROW_LENGTH);
    for (const [image, augmentation] of augmentations.entries()) {
      if (augmentation)
        rows.set([codeOf(augmentation.kind), ...settingsOf(augmentation, this.size)], image * ROW_LENGTH);
    }
    this.augmentations.write(rows);
  }
}

/** Rounded up, as OpenCV does: the last tiles are filled by reflection. */
function tileSide(size: number): number {
  return Math.ceil(size / TILES);
}

/** As the kernels read them. Angles and limits are worked out here, where they are exact. */
function settingsOf(augmentation: Augmentation, size: number): number[] {
  switch (augmentation.kind) {
    case "affine": {
      // The inverse map, from an output pixel to its source, both measured from the centre.
      const angle = (augmentation.degrees * Math.PI) / 180;
      const [cos, sin] = [Math.cos(angle) / augmentation.scale, Math.sin(angle) / augmentation.scale];
      const [x, y] = augmentation.flip.map((flipped) => (flipped ? -1 : 1));
      return [
        x * cos,
        -x * sin,
        augmentation.shift[0] * size,
        y * sin,
        y * cos,
        augmentation.shift[1] * size,
      ];
    }
    case "clahe":
      return [
        Math.max(1, Math.floor((Math.min(augmentation.clipLimit, LEVELS) * tileSide(size) ** 2) / LEVELS)),
      ];
    case "sobel":
      return [augmentation.blend];
    case "canny":
      return [augmentation.blend, Math.floor(augmentation.low), Math.floor(augmentation.high)];
    case "photometric":
      return [augmentation.hueDegrees / 60, augmentation.saturation, augmentation.brightness];
    case "contrast":
      return [augmentation.gamma];
  }
}
