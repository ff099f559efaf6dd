// Attention on a software adapter.
import backwardKeys from "#kernels/attention/attention_wide_backward_keys.wgsl";
import backwardQueries from "#kernels/attention/attention_wide_backward_queries.wgsl";
import deltasKernel from "#kernels/attention/attention_wide_deltas.wgsl";
import forward from "#kernels/attention/attention_wide_forward.wgsl";
import type { Tensor } from "../tensor.js";
import { attentionLaunch, type AttentionKernels } from "./core.js";

/** The more rows a thread owns, the more multiplies each load feeds. Past 5, they only take longer to compile. */
const MOST_ROWS = 5;
/** The backward pass keeps dS for this many workgroups' keys at a time, so its memory stays linear. */
const TILES_PER_CHUNK = 7;
/** A score's loads and multiplies take turns by this many quads, so that the processor overlaps them. */
const STRETCH_QUADS = 4;

export function wideAttention(qkv: Tensor, lanes: number): AttentionKernels {
  const { device, quads } = qkv;
  const [images, tokens, , heads] = qkv.shape;
  const lines = Math.ceil(tokens / lanes);
  const rows = Math.ceil(lines / Math.ceil(lines / MOST_ROWS));
  const ownRows = rows * lanes;
  const chunk = Math.min(tokens, TILES_PER_CHUNK * ownRows);
  const stretch = quads % STRETCH_QUADS === 0 ? STRETCH_QUADS : quads;
  const variant = {
    workgroup: lanes,
    constants: { ROWS: rows, HEAD_QUADS: quads, STRETCH_QUADS: stretch, STRETCHES: quads / stretch },
  };
  const { params, flops, groups } = attentionLaunch(qkv, ownRows);
  const inChunk = (start: number): typeof params => ({ ...params, chunk, chunk_start: start });

  return {
    forward(bind) {
      device.launch(forward, {
        ...variant,
        label: "attention",
        groups,
        params: inChunk(0),
        flops: 2 * flops,
        bind,
      });
    },
    backward(tensors) {
      const count = images * tokens * heads;
      const constants = { HEAD_QUADS: quads };
      device.launch(deltasKernel, { bind: tensors, params: { ...params, count }, constants, threads: count });

      const bind = {
        ...tensors,
        chunk_slopes: qkv.like({ shape: [images, heads, chunk, tokens], dtype: "f32" }),
      };
      for (let start = 0; start < tokens; start += chunk) {
        const keys = Math.min(chunk, tokens - start);
        const launch = { ...variant, bind, params: inChunk(start) };
        device.launch(backwardKeys, {
          ...launch,
          label: "attention backward, keys",
          groups: images * heads * Math.ceil(keys / ownRows),
          flops: (4 * flops * keys) / tokens,
        });
        device.launch(backwardQueries, {
          ...launch,
          label: "attention backward, queries",
          groups,
          flops: (flops * keys) / tokens,
        });
      }
    },
  };
}
