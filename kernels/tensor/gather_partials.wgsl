// Adds up the partial sums that several kernels left, each set into its own range of y.
//
// A job is one set, [parts, quads], and takes whole workgroups. A thread owns TURNS quads of its result.

struct Params {
  jobs: u32,
}

var<uniform> params: Params;
// Two quads a job: (its first workgroup, quads, parts, whether it adds to y), (its start in partials, in y, 0, 0).
var<storage, read> jobs: array<vec4u>;
var<storage, read> partials: array<vec4f>;
var<storage, read_write> y: array<vec4<y_t>>;

fn run(group: u32, lane: u32) {
  var job = 0u;
  while job + 1u < params.jobs && jobs[2u * job + 2u].x <= group { job++; }
  let size = jobs[2u * job];
  let starts = jobs[2u * job + 1u];
  let start = (group - size.x) * TURNS * WORKGROUP;

  for (var quad = start + lane; quad < min(start + TURNS * WORKGROUP, size.y); quad += WORKGROUP) {
    var sum = vec4f();
    if size.w != 0u { sum = vec4f(y[starts.y + quad]); }
    // Several loads at a time share one wait for memory.
    for (var first = 0u; first < size.z; first += LOADS) {
      for (var i = 0u; i < LOADS; i++) { // unroll
        let term = partials[starts.x + min(first + i, size.z - 1u) * size.y + quad];
        sum += select(vec4f(), term, first + i < size.z);
      }
    }
    y[starts.y + quad] = as_y(sum);
  }
}
