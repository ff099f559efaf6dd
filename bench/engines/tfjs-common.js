// What TensorFlow.js's cases share.
import * as tf from "@tensorflow/tfjs";

export const upload = ({ values, shape }) => tf.tensor(values, shape);

/** Submits what the backend has deferred, and waits for it. */
export async function finish() {
  const backend = tf.backend();
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  await backend.queue.onSubmittedWorkDone();
}

/** An op from a function that returns its value, the tensors to keep, and their map to the gradients. */
export const withGradient = (forward) =>
  tf.customGrad((...inputs) => {
    const save = inputs.pop();
    const { value, kept, gradients } = forward(...inputs);
    save(kept);
    return { value, gradFunc: gradients };
  });

/** [images, imageSize, imageSize, 3], from −1 to 1. */
export function normalisedPixels({ pixels, imageSize }, images) {
  const bytes = tf.browser.fromPixels({ data: pixels, width: imageSize, height: images * imageSize }, 3);
  const normalised = bytes
    .toFloat()
    .mul(2 / 255)
    .sub(1);
  return normalised.reshape([images, imageSize, imageSize, 3]);
}

/** A training step on the sum of `losses(weights)`. A run gives their values. */
export function sgdCase(tensors, { lr, momentum, weightDecay }, losses) {
  const weights = {};
  const moves = {};
  for (const [name, tensor] of tensors) {
    weights[name] = tf.tidy(() => tf.variable(upload(tensor)));
    moves[name] = tf.tidy(() => tf.variable(tf.zeros(tensor.shape), false));
  }

  // A move is −lr × the velocity. With −lr folded into the loss, an update takes 4 kernels; tf.train's takes 6.
  function step() {
    let terms;
    const scaledLoss = () => (terms = tf.keep(losses(weights))).sum().mul(-lr);
    const { grads } = tf.variableGrads(scaledLoss, Object.values(weights));
    for (const [name, weight] of Object.entries(weights)) {
      tf.tidy(() => {
        moves[name].assign(
          tf.addN([moves[name].mul(momentum), grads[weight.name], weight.mul(-lr * weightDecay)]),
        );
        weight.assign(weight.add(moves[name]));
      });
    }
    return terms;
  }

  return {
    async run() {
      const terms = tf.tidy(step);
      const values = await terms.data();
      terms.dispose();
      await finish();
      return values;
    },
    dispose: () => tf.dispose([weights, moves]),
  };
}
