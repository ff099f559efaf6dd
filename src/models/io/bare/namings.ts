// How each library names a network's tensors, and the way from those names to timm's.
import { BACKBONES } from "../../cnn/backbones.js";
import { modelShapes } from "../../layout.js";

type Rename = [from: RegExp, to: string | ((group: string) => string)];

export interface Naming {
  family: "vit" | "cnn";
  /** A tensor that marks a network with these names. Whatever comes before it is the network's prefix. */
  mark: string;
  /** Applied in order. */
  renames: Rename[];
  library?: "transformers";
}

/** DINO's and MAE's names are timm's. DINOv2 groups its blocks into chunks to train, and DINOv3 has its gate apart. */
const META_VIT: Rename[] = [
  [/^(register|storage)_tokens$/, "reg_token"],
  [/\.mlp\.w12\./, ".mlp.fc1."],
  [/\.mlp\.w1\./, ".mlp.fc1_g."],
  [/\.mlp\.w2\./, ".mlp.fc1_x."],
  [/\.mlp\.w3\./, ".mlp.fc2."],
  [/^blocks\.\d+\.(\d+)\./, "blocks.$1."],
];

const TORCHVISION_VIT: Rename[] = [
  [/^class_token$/, "cls_token"],
  [/^conv_proj\./, "patch_embed.proj."],
  [/^encoder\.pos_embedding$/, "pos_embed"],
  [/^encoder\.layers\.encoder_layer_/, "blocks."],
  [/^encoder\.ln\./, "norm."],
  [/\.ln_(\d)\./, ".norm$1."],
  [/\.self_attention\.in_proj_/, ".attn.qkv."],
  [/\.self_attention\.out_proj\./, ".attn.proj."],
  [/\.mlp\.(0|linear_1)\./, ".mlp.fc1."],
  [/\.mlp\.(3|linear_2)\./, ".mlp.fc2."],
  [/^heads\./, ""],
];

/** Of ViT, DINOv2 and DINOv3, both as they are published and as version 5's state_dict() has them. */
const TRANSFORMERS_VIT: Rename[] = [
  [/^embeddings\.patch_embeddings\.(projection\.)?/, "patch_embed.proj."],
  [/^embeddings\.position_embeddings$/, "pos_embed"],
  [/^embeddings\.register_tokens$/, "reg_token"],
  [/^embeddings\./, ""],
  [/^(encoder\.|model\.)?layers?\./, "blocks."],
  [/^layernorm\./, "norm."],
  [/\.layernorm_before\./, ".norm1."],
  [/\.layernorm_after\./, ".norm2."],
  [/\.attention\.(?:attention\.)?([qkv])(uery|ey|alue|_proj)\./, ".attn.$1."],
  [/\.attention\.(output\.dense|o_proj)\./, ".attn.proj."],
  [/\.intermediate\.dense\./, ".mlp.fc1."],
  [/\.output\.dense\./, ".mlp.fc2."],
  [/\.mlp\.weights_in\./, ".mlp.fc1."],
  [/\.mlp\.gate_proj\./, ".mlp.fc1_g."],
  [/\.mlp\.up_proj\./, ".mlp.fc1_x."],
  [/\.mlp\.(weights_out|down_proj)\./, ".mlp.fc2."],
  [/\.layer_scale(\d)\.lambda1$/, ".ls$1.gamma"],
  [/^classifier\./, "head."],
];

const TRANSFORMERS_RESNET: Rename[] = [
  [/^embedder\.embedder\./, "layer.0."],
  [/^encoder\.stages\.(\d)\.layers\./, (stage) => `layer${Number(stage) + 1}.`],
  [/\blayer\.(\d)\.convolution\./, (index) => `conv${Number(index) + 1}.`],
  [/\blayer\.(\d)\.normalization\./, (index) => `bn${Number(index) + 1}.`],
  [/\.shortcut\.convolution\./, ".downsample.0."],
  [/\.shortcut\.normalization\./, ".downsample.1."],
  [/^classifier\.1\./, "fc."],
];

/** `nn.Sequential(*resnet.children())`, the usual way to take a ResNet's head off. */
const NUMBERED_RESNET: Rename[] = [
  [/^0\./, "conv1."],
  [/^1\./, "bn1."],
  [/^([4-7])\./, (child) => `layer${Number(child) - 3}.`],
];

const TORCHVISION_VGG: Rename[] = [
  [/^classifier\.0\./, "pre_logits.fc1."],
  [/^classifier\.3\./, "pre_logits.fc2."],
  [/^classifier\.6\./, "head.fc."],
];

/** torchvision's published DenseNets date from when a layer's name could hold a dot. */
const DOTTED_DENSENET: Rename[] = [[/\.(norm|conv)\.(\d)\./, ".$1$2."]];

const TORCHVISION_EFFICIENTNET: Rename[] = [
  [/^features\.0\.0\./, "conv_stem."],
  [/^features\.0\.1\./, "bn1."],
  [/^features\.8\.0\./, "conv_head."],
  [/^features\.8\.1\./, "bn2."],
  [/^features\.(\d)\./, (stage) => `blocks.${Number(stage) - 1}.`],
  [/\.block\.\d\.fc1\./, ".se.conv_reduce."],
  [/\.block\.\d\.fc2\./, ".se.conv_expand."],
  // The first stage has no expansion.
  [/^(blocks\.0\.\d)\.block\.0\.0\./, "$1.conv_dw."],
  [/\.block\.[02]\.0\./, ".conv_pw."],
  [/\.block\.1\.0\./, ".conv_dw."],
  [/\.block\.3\.0\./, ".conv_pwl."],
  [/\.block\.(\d)\.1\./, (index) => `.bn${[1, 2, 2, 3][Number(index)]}.`],
  [/^classifier\.1\./, "classifier."],
];

const TORCHVISION_CONVNEXT: Rename[] = [
  [/^features\.0\./, "stem."],
  [/^features\.([246])\./, (child) => `stages.${Number(child) / 2}.downsample.`],
  [/^features\.([1357])\./, (child) => `stages.${(Number(child) - 1) / 2}.blocks.`],
  [/\.layer_scale$/, ".gamma"],
  [/\.block\.0\./, ".conv_dw."],
  [/\.block\.2\./, ".norm."],
  [/\.block\.3\./, ".mlp.fc1."],
  [/\.block\.5\./, ".mlp.fc2."],
  [/^classifier\.0\./, "head.norm."],
  [/^classifier\.2\./, "head.fc."],
];

const META_CONVNEXT: Rename[] = [
  [/^stages\.(\d)\./, "stages.$1.blocks."],
  [/^downsample_layers\.0\./, "stem."],
  [/^downsample_layers\.(\d)\./, "stages.$1.downsample."],
  [/\.dwconv\./, ".conv_dw."],
  [/\.pwconv(\d)\./, ".mlp.fc$1."],
  [/^head\./, "head.fc."],
  [/^norm\./, "head.norm."],
];

const vit = (mark: string, renames: Rename[]): Naming => ({ family: "vit", mark, renames });
const cnn = (mark: string, renames: Rename[]): Naming => ({ family: "cnn", mark, renames });

/** Where two fit one network, the first is meant. torchvision's ResNets and InceptionV3 have timm's names. */
export function namings(): Naming[] {
  return [
    vit("patch_embed.proj.weight", META_VIT),
    vit("encoder.pos_embedding", TORCHVISION_VIT),
    { ...vit("embeddings.cls_token", TRANSFORMERS_VIT), library: "transformers" },
    { ...cnn("embedder.embedder.convolution.weight", TRANSFORMERS_RESNET), library: "transformers" },
    cnn("5.0.downsample.1.running_mean", NUMBERED_RESNET),
    cnn("features.28.weight", TORCHVISION_VGG),
    cnn("features.denseblock1.denselayer1.norm.1.weight", DOTTED_DENSENET),
    cnn("features.1.0.block.1.fc1.weight", TORCHVISION_EFFICIENTNET),
    cnn("features.1.0.layer_scale", TORCHVISION_CONVNEXT),
    cnn("stages.0.0.dwconv.weight", META_CONVNEXT),
    ...[...BACKBONES.keys()].map((name) => cnn(longestName(name), [])),
  ];
}

/** The longest is the least likely to be part of another network's name. */
function longestName(backbone: string): string {
  const names = modelShapes({ family: "cnn", name: backbone, imageSize: 224 }, 0).keys();
  return [...names].reduce((longest, name) => (name.length > longest.length ? name : longest));
}

export function renamed(name: string, { renames }: Naming): string {
  const apply = (text: string, [from, to]: Rename): string =>
    typeof to === "string" ? text.replace(from, to) : text.replace(from, (_, group: string) => to(group));
  return renames.reduce(apply, name);
}
