// The entry point of every kernel that uses no fragments.

#include "grid.wgsl"

@compute @workgroup_size(WORKGROUP)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) size: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let group = launched_group(id, size);
  if group < launched_groups.end { run(group, lane); }
}
