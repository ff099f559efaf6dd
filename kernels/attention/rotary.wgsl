// Rotary positions (RoPE) on a packed projection, [images, tokens, 3, heads, head size]. Within each head of the
// queries and the keys, column c and its partner, half a head away, turn by the token's angle for that pair:
//
//   y = x × cosines[token] + partner(x) × sines[token]
//
// The sines have their sign in them, and the values pass unchanged. A rotation's gradient is the opposite rotation, so
// the backward pass is this kernel with `direction` −1.
//
// A thread owns a quad. ALIGNED says that half a head is whole quads, so that a quad's partners are one quad too.

struct Params {
  count: u32,
  tokens: u32,
  heads: u32,
  head_quads: u32,
  direction: f32,
}

var<uniform> params: Params;
var<storage, read> x: array<vec4<x_t>>;
var<storage, read> cosines: array<vec4f>;
var<storage, read> sines: array<vec4f>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  let at = group * WORKGROUP + lane;
  if at >= params.count { return; }
  let quad = at % params.head_quads;
  let head = at / params.head_quads;
  var result = vec4f(x[at]);

  let is_value = head / params.heads % 3u == 2u;
  if !is_value {
    let first = quad + params.head_quads / 2u;
    var partners = vec4f(x[at - quad + first % params.head_quads]);
    if !ALIGNED { partners = vec4f(partners.zw, vec4f(x[at - quad + (first + 1u) % params.head_quads]).xy); }
    let angle = head / (3u * params.heads) % params.tokens * params.head_quads + quad;
    result = result * cosines[angle] + params.direction * partners * sines[angle];
  }
  y[at] = as_y(result);
}
