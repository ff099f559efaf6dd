// A small CNN and a focal loss, cross-validated with a report: node examples/focal-loss.js DATA OUT
import { Module, ops, Tensor } from "lumengrad";
import { study } from "lumengrad/node";

const backbone = new Module([32, 32, 3], (layers, images) =>
  [16, 32, 64].reduce((x, outputs, at) => {
    const filters = { outputs, size: 3, stride: 2, padding: 1 };
    return layers.normalisedConvolution(x, [`conv${at}`, `norm${at}`], filters);
  }, images),
);

// (1 − p)² × the cross-entropy, where p is the probability of the right class.
const objective = {
  name: "focal",
  loss({ logits, labels }) {
    const entropy = ops.crossEntropy(logits, labels);
    const ones = Tensor.from(logits.device, entropy.shape, Array(entropy.rows).fill(1));
    const doubt = ops.subtract(ones, ops.exp(ops.scale(entropy, -1)));
    return ops.multiply(ops.multiply(doubt, doubt), entropy);
  },
};

const [data, out] = process.argv.slice(2);
const { variants } = await study({ data, out, recipe: "small", backbone, objective, folds: 3 });
console.log(`${variants[0].headline.title}: ${variants[0].headline.value.toFixed(3)}`);
