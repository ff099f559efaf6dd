// Row kernels give each row to a team of TEAM threads. Here it is a workgroup, which reduces by halves.

const TEAM = WORKGROUP;

var<workgroup> shares: array<vec4f, TEAM>;

fn team_row(group: u32, lane: u32) -> u32 { return group; }

fn team_reduce(value: vec4f, lane: u32, by_max: bool) -> vec4f {
  workgroupBarrier();
  shares[lane] = value;
  workgroupBarrier();
  for (var half = TEAM / 2u; half > 0u; half /= 2u) {
    if lane < half {
      let own = shares[lane];
      let other = shares[lane + half];
      shares[lane] = select(own + other, max(own, other), by_max);
    }
    workgroupBarrier();
  }
  return shares[0];
}

fn team_sum(value: vec4f, lane: u32) -> vec4f { return team_reduce(value, lane, false); }

fn team_max(value: f32, lane: u32) -> f32 { return team_reduce(vec4f(value), lane, true).x; }
