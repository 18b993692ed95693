// @ts-check
// For test adapters and report readers, the two worlds that can read files.
import { read } from "glassbox:plugin/files@0.1.0";

/** @import { Attrs } from "./glassbox.js" */
/** @typedef {"passed" | "failed" | "skipped" | "flaky" | "timed-out" | "interrupted" | "errored"} Outcome */
/**
 * @typedef {{ name: string, outcome: Outcome, started: bigint, durationMs: bigint, message: string, stack: string,
 *   location?: { file: string, line: number, column: number }, attrs: Attrs }} Test
 */
/** @typedef {{ kind: string, time: bigint, level: number, test?: number, text: string, attrs: Attrs }} Event */
/** @typedef {{ tests: Test[], events: Event[], warnings: string[], attrs: Attrs }} Report */
/** @typedef {{ line: string, argv: string[], attrs: Attrs }} Command */

const READ_BYTES = 1 << 20;

/**
 * @param {string} name
 * @param {Outcome} outcome
 * @param {Partial<Test>} [rest]
 * @returns {Test}
 */
export function test(name, outcome, rest) {
  return { name, outcome, started: 0n, durationMs: 0n, message: "", stack: "", attrs: [], ...rest };
}

/** @returns {Report} */
export function report(/** @type {Partial<Report>} */ parts) {
  return { tests: [], events: [], warnings: [], attrs: [], ...parts };
}

/**
 * A whole file as text, without a byte order mark. Bytes that are not UTF-8 are replaced.
 * @param {"run" | "project"} root
 * @param {string} path
 */
export function readText(root, path) {
  const decoder = new TextDecoder();
  let text = "";
  for (let offset = 0; ; offset += READ_BYTES) {
    const bytes = read(root, path, BigInt(offset), READ_BYTES);
    const stream = bytes.length === READ_BYTES;
    text += decoder.decode(bytes, { stream });
    if (!stream) return text;
  }
}
