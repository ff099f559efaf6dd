// Passes a value among the threads that have the same own tokens, through workgroup memory.

var<workgroup> passed: array<vec4f, WORKGROUP>;

fn share(value: vec4f) {
  workgroupBarrier();
  passed[here.lane] = value;
  workgroupBarrier();
}

fn shared_by(thread: u32) -> vec4f { return passed[here.down * ACROSS + thread]; }
