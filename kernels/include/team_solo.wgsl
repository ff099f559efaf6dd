// Row kernels give each row to a team of TEAM threads. On a software adapter the team is one thread.

const TEAM = 1u;

fn team_row(group: u32, lane: u32) -> u32 { return group * WORKGROUP + lane; }

fn team_sum(value: vec4f, lane: u32) -> vec4f { return value; }

fn team_max(value: f32, lane: u32) -> f32 { return value; }
