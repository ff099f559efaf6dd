// Two layers that many recent ViTs have and lumengrad lacks. They are refused by name, wherever they show.
import { InputError } from "../../errors.js";

export type Shapes = ReadonlyMap<string, { shape: number[] }>;

const DESCRIPTIONS = { SwiGLU: "a gated MLP", RoPE: "rotary positions" };
type Layer = keyof typeof DESCRIPTIONS;

const GATED = /\.mlp\.(w[123]|w12|fc1_g|weights_in|gate_proj)\./;
const ROTARY = /(^|[._])(rope|rotary|freqs)([._]|$)/;

/** By the tensors' names in timm's, Meta's or Transformers' layout. `hasRope` is for a sign that they do not give. */
export function refuseMissingLayers(tensors: Shapes, source: string, hasRope: boolean = false): void {
  const names = [...tensors.keys()];
  // A packed SwiGLU has the names of a plain MLP, and a first layer of twice the width.
  const [first, second] = ["fc1", "fc2"].map((layer) => tensors.get(`blocks.0.mlp.${layer}.weight`)?.shape);
  const isPacked = first && second && first[0] === 2 * second[1];
  refuse(source, {
    SwiGLU: isPacked || names.some((name) => GATED.test(name)),
    RoPE: hasRope || names.some((name) => ROTARY.test(name)),
  });
}

/** By config.json, before any weights are fetched. */
export function refuseMissingLayersIn(config: Record<string, unknown>, source: string): void {
  const name = JSON.stringify([config.architecture, config.model_type]);
  refuse(source, {
    SwiGLU: config.use_swiglu_ffn === true || /swiglu/i.test(JSON.stringify(config.model_args ?? "")),
    RoPE: /dinov3_vit|vit_\w+_dinov3|_rope_|eva02/.test(name),
  });
}

function refuse(source: string, needs: Record<Layer, boolean | undefined>): void {
  const layers = (Object.keys(needs) as Layer[]).filter((layer) => needs[layer]);
  if (layers.length === 0) return;
  const listed = layers.map((layer) => `${layer} (${DESCRIPTIONS[layer]})`).join(" and ");
  throw new InputError(
    `${source} needs ${listed}, which lumengrad does not have. Use a plain ViT, or DINOv2 in size S, B or L.`,
  );
}
