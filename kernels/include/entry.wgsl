// Every kernel's entry point. The launcher may fold a grid into three dimensions and round it up, so
// kernels define run(group, lane) and see a plain sequence of workgroups.

@group(0) @binding(0) var<uniform> group_count: u32;

@compute @workgroup_size(WORKGROUP)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let group = (id.z * grid.y + id.y) * grid.x + id.x;
  if group < group_count { run(group, lane); }
}
