// What happens to a product's sums on their way into C. Doing it here saves a pass over memory for each step.
//
// Options, in the order that they apply:
//   SCALED            multiply each column by its scale, as a folded batch norm does
//   BIAS              add each column's bias
//   SAVE_GELU_SLOPES  keep GELU's slope at each value, for the backward pass
//   GELU              apply GELU
//   SLOPES            multiply by the slopes that a forward pass kept
//   RESIDUAL          add another tensor
//   RELU              apply ReLU
//   ACCUMULATE        add to what C holds
//   C_SCATTERED       C's rows are every few pixels of an image (gemm_windows.wgsl)
//
// It has two steps, output_at() and finish(), so that a core can start the loads for several quads before it
// waits for any.

#include "gelu.wgsl"
#include "gemm_tiles.wgsl"
#include "gemm_windows.wgsl"

// With SCALED, a scale for each column follows the biases.
var<storage, read> bias: array<vec4f>;
// The residual to add, or the slopes to multiply by.
var<storage, read> extra: array<vec4<extra_t>>;
var<storage, read_write> c: array<vec4<c_t>>;
var<storage, read_write> gelu_slopes: array<vec4<gelu_slopes_t>>;

// A quad of C, and what the epilogue reads for it.
struct Output {
  address: Address,
  scale: vec4f,
  bias: vec4f,
  extra: vec4<extra_t>,
  earlier: vec4<c_t>,
}

fn address_c(tile: Tile, row: u32, quad: u32) -> Address {
  let last_row = min(row, params.rows - 1u);
  let last_quad = min(quad, params.quads - 1u);
  var at = ((tile.split * params.products + product) * params.c_stride + last_row) * params.quads + last_quad;
  if has(C_SCATTERED) { at = scattered_pixel(last_row) * params.quads + last_quad; }
  return Address(at, (row < params.rows) & (quad < params.quads));
}

fn output_at(tile: Tile, row: u32, quad: u32) -> Output {
  var output = Output();
  output.address = address_c(tile, row, quad);
  let at = output.address.index;
  let last_quad = min(quad, params.quads - 1u);
  if has(SCALED) { output.scale = bias[params.quads + last_quad]; }
  if has(BIAS) { output.bias = bias[last_quad]; }
  if has(SLOPES | RESIDUAL) { output.extra = extra[at]; }
  if has(ACCUMULATE) { output.earlier = c[at]; }
  return output;
}

fn finish(output: Output, sum: vec4f) {
  var value = sum;
  if has(SCALED) { value *= output.scale; }
  if has(BIAS) { value += output.bias; }
  var slope = vec4f();
  if has(GELU) {
    slope = gelu_slope(value);
    value = gelu(value);
  }
  if has(SLOPES) { value *= vec4f(output.extra); }
  if has(RESIDUAL) { value += vec4f(output.extra); }
  if has(RELU) { value = max(value, vec4f()); }
  if has(ACCUMULATE) { value += vec4f(output.earlier); }
  if output.address.inside {
    if has(SAVE_GELU_SLOPES) { gelu_slopes[output.address.index] = vec4<gelu_slopes_t>(slope); }
    c[output.address.index] = as_c(value);
  }
}
