import { resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '..');
export const glassbox = resolve(process.env.GLASSBOX ?? `${root}/target/release/glassbox`);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
