// Canny's hysteresis as a union-find forest, so that a chain of any length takes the same two kernels.
//
// A pixel's node is its index plus one, and a parent is never greater than its child. Node 0 is the root of
// the strong pixels, so the edges are its tree, in whatever order the threads ran.

var<storage, read_write> parents: array<atomic<u32>>;

const STRONG = 0u;
const NO_EDGE = 0xffffffffu;

fn node_of(pixel: Pixel) -> u32 {
  return index_of(pixel) + 1u;
}

fn parent_of(node: u32) -> u32 {
  if node == STRONG { return STRONG; }
  return atomicLoad(&parents[node - 1u]);
}

fn is_candidate(pixel: Pixel) -> bool {
  return inside(pixel) && parent_of(node_of(pixel)) != NO_EDGE;
}

// Shortens the path as it climbs.
fn root_of(start: u32) -> u32 {
  var node = start;
  var parent = parent_of(node);
  while parent != node {
    let grandparent = parent_of(parent);
    atomicMin(&parents[node - 1u], grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}
