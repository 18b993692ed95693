// @ts-check
// A filter's answers. The host counts UTF-8 bytes where JavaScript counts UTF-16 units: these convert.
import { encode } from "./glassbox.js";

/** @import { Attrs } from "./glassbox.js" */
/** @typedef {{ tokenBudget: number, attrs: Attrs }} Request */
/**
 * @typedef {{ kind: string, source: string, time: bigint, level: number, template: bigint, count: bigint,
 *   tests: Uint32Array, cause?: number, overhead: number, text: string, attrs: Attrs }} Item
 */
/** @typedef {{ index: number, spans: { start: number, end: number }[], group: number[], cause?: number }} Pick */

/**
 * Keeps the item at `index` as it is.
 * @returns {Pick}
 */
export const whole = (/** @type {number} */ index) => ({ index, spans: [], group: [] });

/**
 * Keeps these parts of the item's text.
 * @param {number} index
 * @param {string} text
 * @param {[number, number][]} ranges ascending, as `text.slice` takes them
 * @returns {Pick}
 */
export function cut(index, text, ranges) {
  let position = 0;
  let bytes = 0;
  const advance = (/** @type {number} */ to) => {
    const splitsPair = to > 0 && (text.codePointAt(to - 1) ?? 0) > 0xffff;
    const next = splitsPair ? to - 1 : to;
    bytes += encode(text.slice(position, next)).length;
    position = next;
    return bytes;
  };
  const spans = ranges.map(([start, end]) => ({ start: advance(start), end: advance(end) }));
  // No span at all would keep the whole text.
  return { ...whole(index), spans: spans.length > 0 ? spans : [{ start: 0, end: 0 }] };
}

/**
 * Keeps the lines of the item's text that pass the test.
 * @param {number} index
 * @param {string} text
 * @param {(line: string, number: number) => boolean} keep `number` counts from 0
 */
export function lines(index, text, keep) {
  /** @type {[number, number][]} */
  const ranges = [];
  let start = 0;
  for (const [number, line] of text.split("\n").entries()) {
    const end = Math.min(start + line.length + 1, text.length);
    const last = ranges.at(-1);
    if (keep(line, number)) {
      if (last?.[1] === start) last[1] = end;
      else ranges.push([start, end]);
    }
    start = end;
  }
  return cut(index, text, ranges);
}
