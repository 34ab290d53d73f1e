/** The value below which `share` of the values lie, interpolated between its two neighbours. */
export function percentile(values: number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  const position = (sorted.length - 1) * share;
  const below = sorted[Math.floor(position)] ?? NaN;
  const above = sorted[Math.ceil(position)] ?? NaN;
  return below + (above - below) * (position % 1);
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}
