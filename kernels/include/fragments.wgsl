// What the matrix cores share: the fragment types, and an entry point that also notes the subgroup.
// A workgroup is sized for the widest subgroups. Where they come out narrower, the spare ones help to
// load and store, and multiply nothing.

enable subgroups;
enable chromium_experimental_subgroup_matrix;
// Offsets made from `subgroup` are uniform within one, which the analysis cannot see through a variable.
diagnostic(off, chromium.subgroup_matrix_uniformity);

alias Left = subgroup_matrix_left<Operand, FRAGMENT_K, FRAGMENT_M>;
alias Right = subgroup_matrix_right<Operand, FRAGMENT_N, FRAGMENT_K>;
alias Sum = subgroup_matrix_result<f32, FRAGMENT_N, FRAGMENT_M>;

var<private> subgroup: u32;

@group(0) @binding(0) var<uniform> group_count: u32;

@compute @workgroup_size(WORKGROUP)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
  @builtin(subgroup_id) subgroup_id: u32,
) {
  subgroup = subgroup_id;
  let group = (id.z * grid.y + id.y) * grid.x + id.x;
  if group < group_count { run(group, lane); }
}
