// Row kernels give each row to a team of TEAM threads. Here it is a workgroup, and each of its subgroups
// reduces all the shares for itself. Nothing is assumed about their width or about which lanes they hold.

enable subgroups;

const TEAM = WORKGROUP;

var<workgroup> shares: array<vec4f, TEAM>;

fn team_row(group: u32, lane: u32) -> u32 { return group; }

fn post(value: vec4f, lane: u32) {
  workgroupBarrier();
  shares[lane] = value;
  workgroupBarrier();
}

fn team_sum(value: vec4f, lane: u32) -> vec4f {
  post(value, lane);
  let width = subgroupAdd(1u);
  var sum = vec4f();
  for (var at = subgroupExclusiveAdd(1u); at < TEAM; at += width) { sum += shares[at]; }
  return subgroupAdd(sum);
}

fn team_max(value: f32, lane: u32) -> f32 {
  post(vec4f(value), lane);
  let width = subgroupAdd(1u);
  var most = value;
  for (var at = subgroupExclusiveAdd(1u); at < TEAM; at += width) { most = max(most, shares[at].x); }
  return subgroupMax(most);
}
