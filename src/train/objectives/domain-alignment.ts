// Wang et al., "Colorectal Polyp Classification from White-light Colonoscopy Images via Domain Alignment": a
// student learns to make feature maps that pass for those of a teacher that sees the paired image.
import { divergence } from "../../autograd/ops/divergence.js";
import { add, crossEntropy, relu, slice, sum } from "../../autograd/ops/index.js";
import { product, Tensor } from "../../autograd/tensor.js";
import { InputError, option } from "../../errors.js";
import type { Definition } from "../../models/definition.js";
import type { Network } from "../../models/network.js";
import { channelsOf, type Layers } from "../../nn/layers.js";
import type { Value } from "../../nn/ops.js";
import { crossEntropies, ownImages, pairedImages, passOf, type Batch, type Objective } from "./objective.js";

const MARGIN = 0.85;
/** The discriminator's classes. */
const [STUDENT, TEACHER] = [0, 1];

function discriminator(layers: Layers, map: Value, { tokens }: Definition): Value {
  const [images] = map.shape;
  let x = map;
  if (tokens) {
    const side = Math.sqrt(map.shape[1] - tokens.prefix);
    x = layers.reshape(layers.slice(map, 1, tokens.prefix), [images, side, side, tokens.width]);
  }
  // The authors narrow it for VGG, their one backbone with so few channels.
  for (const [index, outputs] of [channelsOf(map) > 512 ? 1024 : 512, 512].entries()) {
    const filters = { outputs, size: 3, stride: 2, padding: 1, bias: true };
    x = layers.relu(layers.convolution(x, `conv${index + 1}`, filters));
  }
  const hidden = layers.linear(layers.reshape(x, [images, product(x.shape.slice(1))]), "fc1", {
    outputs: 512,
  });
  return layers.linear(hidden, "fc2", { outputs: 2 });
}

/** The cross-entropy of the discriminator's logits, were all their maps from one source. */
function against(source: number, logits: Tensor, { divisor }: Batch): Tensor {
  const labels = Tensor.from(logits.device, [logits.rows], Array<number>(logits.rows).fill(source), "u32");
  return sum(crossEntropy(logits, labels), 0, 1 / divisor);
}

/** As the teacher's head reads them, the student's maps should be nearer the teacher's than the plain model's. */
function contrast(
  teacher: Network,
  maps: Record<"student" | "teacher" | "plain", Tensor>,
  batch: Batch,
): Tensor {
  const read = (map: Tensor): Tensor => teacher.logits(teacher.pool(map));
  const student = read(maps.student);
  const distanceTo = (map: Tensor): Tensor =>
    sum(divergence(read(map), student), 0, 1 / student.columns / batch.divisor);
  const margin = Tensor.from(student.device, [1], [(MARGIN * batch.pairs) / batch.divisor]);
  return relu(distanceTo(maps.plain), { scale: -1, residual: add(distanceTo(maps.teacher), margin) });
}

export const domainAlignment: Objective = {
  terms: ["image", "adversarial", "contrastive"],
  needsPairs: true,
  teachers: { teacher: "paired", plain: "image" },
  adversary: discriminator,
  check({ alignment, freeze }, { pool, title }) {
    const aligns = `${option("alignment", alignment)} aligns the backbone's last feature map`;
    const instead = option("alignment", "distill");
    if (!pool) throw new InputError(`${aligns}, and ${title} has several. Use ${instead}.`);
    if (freeze === "backbone")
      throw new InputError(
        `${aligns}, which ${option("freeze", freeze)} holds still. Freeze less, or use ${instead}.`,
      );
  },
  loss(network, batch, recipe) {
    const own = ownImages(batch);
    const pass = passOf(own, recipe);
    const { map, pooled } = network.backbone(own.images, pass);
    const entropies = crossEntropies(network.logits(network.neck(pooled, pass), pass), own);
    if (batch.pairs === 0) return entropies;

    const { teacher, plain } = batch.teachers!;
    const maps = {
      student: slice(map!, 0, 0, batch.pairs),
      teacher: teacher.backbone(pairedImages(batch)).map!,
      plain: plain.backbone(slice(batch.images, 0, 0, batch.pairs)).map!,
    };
    const judge = batch.adversary!.learn((judge) =>
      add(against(TEACHER, judge(maps.teacher), batch), against(STUDENT, judge(maps.student), batch)),
    );
    const adversarial = against(TEACHER, judge(maps.student), batch);
    return { ...entropies, adversarial, contrastive: contrast(teacher, maps, batch) };
  },
  summary: "made its features pass for those of a teacher that saw the paired images",
  methods: () =>
    "a teacher and a plain model were first trained in the same way, on the paired and the ordinary images of the same training groups, and frozen; " +
    "the loss was the sum of the cross-entropy, an adversarial loss against a discriminator that learnt to tell the last feature map from the teacher's, " +
    `and a contrastive loss with a margin of ${MARGIN} (Wang et al.'s domain alignment); prediction used the ordinary image alone`,
};
