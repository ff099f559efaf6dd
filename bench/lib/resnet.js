// ResNet-18's shape under timm's names, for the seeded weights and for the peers written in JavaScript.

export const NORM = { epsilon: 1e-5, momentum: 0.1 };

const layer = (name, norm, channels, outputs, side, stride) => {
  const padding = Math.floor(side / 2);
  return { name, norm, channels, outputs, size: [side, side], stride, padding: [padding, padding] };
};

export const STEM = layer("conv1", "bn1", 3, 64, 7, 2);

/** Each is two convolutions, and a third on the shortcut where the shape changes. */
export const BLOCKS = [64, 128, 256, 512].flatMap((width, stage) =>
  [0, 1].map((index) => {
    const name = `layer${stage + 1}.${index}`;
    const stride = stage > 0 && index === 0 ? 2 : 1;
    return [
      layer(`${name}.conv1`, `${name}.bn1`, width / stride, width, 3, stride),
      layer(`${name}.conv2`, `${name}.bn2`, width, width, 3, 1),
      ...(stride > 1 ? [layer(`${name}.downsample.0`, `${name}.downsample.1`, width / 2, width, 1, 2)] : []),
    ];
  }),
);

export const LAYERS = [STEM, ...BLOCKS.flat()];

export const isStatistic = (name) => name.includes("running_");
