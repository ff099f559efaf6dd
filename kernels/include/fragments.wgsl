// What the matrix cores share: the fragment types, and an entry point that also notes the subgroup.
//
// The host prepends:
//   FRAGMENT_M, FRAGMENT_N, FRAGMENT_K  one instruction multiplies [M, K] by [K, N]
//   Operand                             f16 or f32, the type of those two. Sums are always f32.
//   NARROWEST_SUBGROUP                  the fewest threads that a subgroup may turn out to have
// The kernel or the host defines SUBGROUPS, which is how many subgroups multiply.

enable subgroups;
enable chromium_experimental_subgroup_matrix;
// Offsets made from `subgroup` are uniform within one, which the analysis cannot see through a variable.
diagnostic(off, chromium.subgroup_matrix_uniformity);

#include "grid.wgsl"

alias Left = subgroup_matrix_left<Operand, FRAGMENT_K, FRAGMENT_M>;
alias Right = subgroup_matrix_right<Operand, FRAGMENT_N, FRAGMENT_K>;
alias Sum = subgroup_matrix_result<f32, FRAGMENT_N, FRAGMENT_M>;

var<private> subgroup: u32;

// Where the driver chooses the subgroups' width, a workgroup is sized for the widest. If they come out
// narrower, the spare ones help to load and store, and multiply nothing.
fn multiplies() -> bool { return WORKGROUP <= SUBGROUPS * NARROWEST_SUBGROUP || subgroup < SUBGROUPS; }

@compute @workgroup_size(WORKGROUP)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) size: vec3u,
  @builtin(local_invocation_index) lane: u32,
  @builtin(subgroup_id) subgroup_id: u32,
) {
  subgroup = subgroup_id;
  let group = launched_group(id, size);
  if group < launched_groups.end { run(group, lane); }
}
