import { gemm, matrixOf } from "../../autograd/launchers/gemm.js";
import { Tensor } from "../../autograd/tensor.js";
import type { Device } from "../../gpu/device.js";
import { gridResampling } from "./positions.js";
import type { StoredModel } from "../stored.js";

/** The model for images of a given size, with its position embeddings resampled if their grid differs. */
export async function resizeModel(
  device: Device,
  model: StoredModel,
  imageSize: number,
): Promise<StoredModel> {
  const architecture = { ...model.architecture, imageSize };
  if (architecture.family !== "vit") return { ...model, architecture };
  const stored = model.weights.get("pos_embed")!;
  const [from, to] = [Math.sqrt(stored.shape[1] - 1), Math.floor(imageSize / architecture.patchSize)];
  if (from === to) return { ...model, architecture };

  const resampling = gridResampling(from, to, model.antialiasPositions ?? true);
  const shape = stored.shape.with(1, 1 + to * to);
  // A program owns its tensors. A scope would also take those of whatever else runs during the wait.
  const program = device.compile(() => {
    const [a, b] = [resampling, stored].map((host) => matrixOf(Tensor.from(device, host.shape, host.values)));
    const resampled = Tensor.empty(device, shape).keep();
    gemm({ label: "resample positions", a, b, c: matrixOf(resampled) });
    return resampled;
  });
  program.run();
  const values = await program.outputs.read().finally(() => program.dispose());
  return { ...model, architecture, weights: new Map(model.weights).set("pos_embed", { shape, values }) };
}
