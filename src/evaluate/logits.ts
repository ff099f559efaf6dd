// Softmax on the host, for the few numbers that a device has already reduced a sample to.

export function logSumExp(values: Float32Array | number[]): number {
  let [peak, total] = [-Infinity, 0];
  for (const value of values) peak = Math.max(peak, value);
  for (const value of values) total += Math.exp(value - peak);
  return peak + Math.log(total);
}

export function softmaxOf(logits: number[]): number[] {
  const total = logSumExp(logits);
  return logits.map((logit) => Math.exp(logit - total));
}
