import { gemm, matrixOf } from "../../autograd/launchers/gemm.js";
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import type { HostTensor, StoredModel } from "../stored.js";
import { gridResampling } from "./positions.js";
import { prefixPositions } from "./variations.js";

/** The matrix that takes a ViT's stored positions to the grid of its image size, if the two differ. */
export function positionResampling({
  architecture,
  weights,
  antialiasPositions,
}: StoredModel): HostTensor | undefined {
  if (architecture.family !== "vit" || architecture.ropeBase) return undefined;
  const prefix = prefixPositions(architecture);
  const from = Math.sqrt(weights.get("pos_embed")!.shape[1] - prefix);
  const to = Math.floor(architecture.imageSize / architecture.patchSize);
  return from === to ? undefined : gridResampling(from, to, antialiasPositions ?? true, prefix);
}

/** The model for images of a given size, with its position embeddings resampled if their grid differs. */
export async function resizeModel(
  device: Device,
  model: StoredModel,
  imageSize: number,
): Promise<StoredModel> {
  const resized = { ...model, architecture: { ...model.architecture, imageSize } };
  const resampling = positionResampling(resized);
  if (!resampling) return resized;

  const stored = model.weights.get("pos_embed")!;
  const shape = stored.shape.with(1, resampling.shape[0]);
  // A program owns its tensors. A scope would also take those of whatever else runs during the wait.
  const program = device.compile(() => {
    const [a, b] = [resampling, stored].map((host) => matrixOf(Tensor.from(device, host.shape, host.values)));
    const resampled = Tensor.empty(device, shape).keep();
    gemm({ label: "resample positions", a, b, c: matrixOf(resampled) });
    return resampled;
  });
  program.run();
  const values = await program.outputs.read().finally(() => program.dispose());
  return { ...resized, weights: new Map(model.weights).set("pos_embed", { shape, values }) };
}
