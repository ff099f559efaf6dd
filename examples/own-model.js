// A model of one's own: a small network that tells two interleaved spirals apart. The points are synthetic.
import { Module, ops, Optimizer, Parameters, Tape, Tensor } from "lumengrad";
import { openDevice } from "lumengrad/node";

const [POINTS, STEPS] = [128, 600];

/** Points alternate between the two spirals. `shift` moves them along, to make unseen ones. */
function spirals(shift) {
  const labels = Array.from({ length: POINTS }, (_, index) => index % 2);
  const points = labels.flatMap((label, index) => {
    const radius = 0.5 + (2 * (index + shift)) / POINTS;
    const angle = 3 * radius + Math.PI * label;
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
  return { points, labels };
}

// Its weights' names, shapes and first values follow from its layers.
const model = new Module([2], (layers, x) => layers.mlp(x, "mlp", { hidden: 32, outputs: 2 }));

const device = await openDevice({ precision: "f32" });
const parameters = new Parameters(device, model.initialWeights());
const optimizer = new Optimizer(parameters, { kind: "adamw" });
const network = (points) => model.forward(parameters, points);

// A step is recorded once and replayed. What changes between steps enters through these tensors.
const points = Tensor.zeros(device, [POINTS, 2]);
const labels = Tensor.zeros(device, [POINTS], "u32");
const step = device.compile(() => {
  const tape = new Tape(device);
  const loss = tape.record(() => ops.mean(ops.crossEntropy(network(points), labels), 0));
  tape.backward(loss, optimizer.lossScale);
  return loss.keep();
});

for (let count = 1; count <= STEPS; count++) {
  const batch = spirals(count % 2);
  points.write(batch.points);
  labels.write(batch.labels);
  step.run();
  optimizer.step(0.03);
  if (count % 100 === 0) console.log(`step ${count}: loss ${(await step.outputs.read())[0].toFixed(4)}`);
}

// Outside a program, ops run when a value is read, and a scope frees what they made.
const unseen = spirals(0.5);
const logits = await device.scope(() => network(Tensor.from(device, [POINTS, 2], unseen.points)).read());
const right = unseen.labels.filter((label, at) => logits[2 * at + label] > logits[2 * at + 1 - label]);
console.log(`${right.length} of ${POINTS} unseen points are right.`);
device.destroy();
