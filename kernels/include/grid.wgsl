// The launcher may spread a grid over three dimensions and round it up, or cut it into several dispatches.
// Kernels define run(group, lane), and see one plain sequence of workgroups.

struct LaunchedGroups {
  end: u32,
  first: u32,
}

// This dispatch's workgroups.
@group(0) @binding(0) var<uniform> launched_groups: LaunchedGroups;

fn launched_group(id: vec3u, size: vec3u) -> u32 { return launched_groups.first + (id.z * size.y + id.y) * size.x + id.x; }
