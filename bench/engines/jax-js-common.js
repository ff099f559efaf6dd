// What jax-js's cases share.
import { blockUntilReady, grad, jit, numpy as np, tree } from "@jax-js/jax";

export const upload = ({ values, shape }) => np.array(values, { shape });

const uploadAll = (tensors) => Object.fromEntries(tensors.map(([name, tensor]) => [name, upload(tensor)]));

/** From pixels packed one to a uint32, to three channels from −1 to 1. */
export function normalisedPixels(pixels) {
  const shifts = np.array([0, 8, 16], { dtype: np.uint32 });
  const bytes = np.bitwiseAnd(np.rightShift(np.expandDims(pixels, -1), shifts), 255);
  return bytes
    .astype(np.float32)
    .mul(2 / 255)
    .sub(1);
}

/**
 * A training step on the sum of the `terms` from `losses(weights, pixels, labels)`. A run gives their values.
 * The running `statistics`, if any, move by `statisticsMomentum` towards the `batchStatistics` that it returns.
 */
export function sgdCase(spec, gpuDevice, losses) {
  const { lr, momentum, weightDecay } = spec.optimizer;
  const { imageSize, trained, statistics = [], statisticsMomentum: share } = spec;
  let weights = uploadAll(trained);
  let running = uploadAll(statistics);
  let velocities = tree.map((weight) => np.zerosLike(weight.ref), weights);

  const compiled = jit((weights, velocities, running, pixels, labels) => {
    const total = (weights) => {
      const results = losses(weights, pixels, labels);
      return [results.terms.ref.sum(), results];
    };
    const [gradients, { terms, batchStatistics = {} }] = grad(total, { hasAux: true })(tree.ref(weights));
    const accelerate = (velocity, gradient, weight) =>
      velocity.mul(momentum).add(gradient).add(weight.ref.mul(weightDecay));
    const newVelocities = tree.map(accelerate, velocities, gradients, weights);
    const newWeights = tree.map(
      (weight, velocity) => weight.sub(velocity.ref.mul(lr)),
      weights,
      newVelocities,
    );
    const follow = ([name, old]) => [name, old.mul(1 - share).add(batchStatistics[name].mul(share))];
    return [newWeights, newVelocities, Object.fromEntries(Object.entries(running).map(follow)), terms];
  });

  return {
    async run() {
      const packed = new Uint32Array(spec.pixels.buffer);
      const pixels = upload({
        values: packed,
        shape: [packed.length / imageSize ** 2, imageSize, imageSize],
      });
      let terms;
      const outputs = compiled(weights, velocities, running, pixels, np.array(Int32Array.from(spec.labels)));
      [weights, velocities, running, terms] = await blockUntilReady(outputs);
      const values = await terms.data();
      await gpuDevice.queue.onSubmittedWorkDone();
      return values;
    },
    dispose() {
      tree.dispose([weights, velocities, running]);
      compiled.dispose();
    },
  };
}
