// @ts-check
// A log parser that looks at one line at a time. The chunks, byte offsets and templates are done here.
import { Level, decode, encode, exported, hash, reporting } from "./glassbox.js";

/**
 * The first line of a record.
 * @typedef {object} Line
 * @property {string} message what a summary shows; messages share a template if they differ only in words with digits
 * @property {number} [level]
 * @property {number} [time] in milliseconds, as `Date.parse` gives it
 * @property {string} [correlation] the id of the request or trace, as the line spells it
 */
/**
 * @typedef {{ offset: bigint, time: bigint, template: bigint, length: number, correlationStart: number,
 *   correlationLength: number, level: number }} LogRecord
 */

// A stream may open with a banner, or in the middle of a record.
const SNIFFED_LINES = 20;
const CONFIDENCE = 90;
// Half of what the host lets a parser hold back.
const MAX_RECORD_BYTES = 128 << 10;
const NEWLINE = 10;

/**
 * The `logs` export.
 * @param {(line: string) => Line | undefined} parse `undefined` for a line that continues the record before it
 */
export function lineParser(parse) {
  class Parser {
    /** @type {Uint8Array[]} the line whose end has not come yet */
    #partial = [];
    #offset = 0;
    /** @type {LogRecord[]} the last one may still grow */
    #records = [];
    #isOpen = false;

    static open() {
      return new Parser();
    }

    feed(/** @type {Uint8Array} */ chunk) {
      let start = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        this.#endLine(chunk.subarray(start, end));
      }
      if (start < chunk.length) this.#partial.push(chunk.slice(start));
      return batch(this.#records.splice(0, this.#records.length - Number(this.#isOpen)));
    }

    finish() {
      if (this.#partial.length > 0) this.#endLine(new Uint8Array());
      return batch(this.#records.splice(0));
    }

    display(/** @type {string[]} */ records) {
      const shown = (/** @type {string} */ first) => parse(first)?.message ?? first;
      return reporting(() => records.map((text) => text.replace(/^[^\n]*/, shown)));
    }

    #endLine(/** @type {Uint8Array} */ tail) {
      const bytes = joined([...this.#partial.splice(0), tail]);
      const text = decode(bytes);
      const line = reporting(() => parse(text));
      const last = this.#records.at(-1);
      if (line) {
        this.#records.push(record(line, text, this.#offset, bytes.length));
        this.#isOpen = true;
      } else if (last && this.#isOpen) {
        const length = this.#offset + bytes.length - Number(last.offset);
        this.#isOpen = length <= MAX_RECORD_BYTES;
        if (this.#isOpen && text) last.length = length;
      }
      this.#offset += bytes.length + 1;
    }
  }

  const sniff = (/** @type {unknown} */ _source, /** @type {Uint8Array} */ sample) => {
    const first = decode(sample).split("\n", SNIFFED_LINES);
    return first.some((line) => parse(line)) ? CONFIDENCE : 0;
  };
  return { ...exported({ sniff }), Parser };
}

const batch = (/** @type {LogRecord[]} */ records) => ({ records, attrs: [], merges: [] });

function joined(/** @type {Uint8Array[]} */ pieces) {
  const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

/**
 * @param {Line} line
 * @param {string} text
 * @param {number} offset
 * @param {number} length
 * @returns {LogRecord}
 */
function record({ message, level = Level.UNKNOWN, time = 0, correlation = "" }, text, offset, length) {
  const at = text.indexOf(correlation);
  const [start, size] = [encode(text.slice(0, Math.max(at, 0))).length, encode(correlation).length];
  const fits = at >= 0 && size <= 0xffff && start + size <= length;
  const words = message.split(" ").filter((word) => !/\d/.test(word));
  return {
    offset: BigInt(offset),
    time: time > 0 ? BigInt(Math.round(time)) * 1_000_000n : 0n,
    template: hash(words.map((word) => `${word} `).join("")),
    length,
    correlationStart: fits ? start : 0,
    correlationLength: fits ? size : 0,
    level,
  };
}
