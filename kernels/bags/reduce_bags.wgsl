// The sum or the maximum of a term over each bag's rows: x [items, width] to y [bags, parts, width].
//
// A thread owns one quad of columns over one part of a bag, which is every `parts`-th row of it. A second launch, with
// SECOND_PASS, reduces each bag's parts.
//
// MAX takes the maximum, and MEAN divides the sum by the bag's size. The term is x, or with
//   WEIGHTED   x × weights[item]
//   EXPONENT   exp(x − peaks[bag])
//   TIES       1 where x is peaks[bag], and else 0

#include "quads.wgsl"
#include "bags.wgsl"

struct Params {
  bags: u32,
  columns: u32,
  parts: u32,
  // In the second pass, how many rows each bag has.
  first_parts: u32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> offsets: array<vec4u>;
var<storage, read> weights: array<vec4f>;
var<storage, read> peaks: array<vec4f>;
var<storage, read_write> y: array<vec4f>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  let quads = quads_in(params.columns);
  if at >= params.bags * params.parts * quads { return; }
  let quad = at % quads;
  let part = at / quads % params.parts;
  let bag = at / quads / params.parts;
  let start = select(offset_at(bag), bag * params.first_parts, SECOND_PASS);
  let end = start + select(size_of(bag), params.first_parts, SECOND_PASS);

  var result = vec4f(select(0f, LOWEST, MAX));
  for (var item = start + part; item < end; item += params.parts) {
    var term = vec4f(x[item * quads + quad]);
    if WEIGHTED { term *= weights[item].x; }
    if EXPONENT { term = decay(term - peaks[bag * quads + quad]); }
    if TIES { term = select(vec4f(), vec4f(1), term == peaks[bag * quads + quad]); }
    result = select(result + term, max(result, term), MAX);
  }
  if MEAN { result /= f32(size_of(bag)); }
  y[at] = select(masked(result, quad, params.columns), vec4f(), size_of(bag) == 0u);
}
