// @ts-check
// What every plugin needs. In JavaScript the WIT's names are camelCase, and a u64 is a bigint.
import { log } from "glassbox:plugin/host@0.1.0";

/** @typedef {[string, string][]} Attrs */
/** @typedef {{ name: string, version: string, description: string, wants?: string[], configSchema?: string, attrs?: Attrs }} Manifest */

export const Level = { UNKNOWN: 0, TRACE: 1, DEBUG: 5, INFO: 9, WARN: 13, ERROR: 17, FATAL: 21 };

/**
 * The `plugin` export.
 * @param {Manifest} manifest
 * @param {(settings: any) => void} [configure] gets the settings, which passed `configSchema`
 */
export function describe(manifest, configure) {
  return exported({
    describe: () => ({ wants: [], configSchema: "", attrs: [], ...manifest }),
    configure: (/** @type {string} */ json) => void configure?.(JSON.parse(json)),
  });
}

/**
 * Makes an interface's functions tell the host what they threw. Without it, the host sees a bare trap.
 * @template {Record<string, (...args: any[]) => unknown>} T
 * @param {T} functions
 * @returns {T}
 */
export function exported(functions) {
  const wrapped = Object.entries(functions).map(([name, call]) => [
    name,
    (/** @type {unknown[]} */ ...args) => reporting(() => call(...args)),
  ]);
  return Object.fromEntries(wrapped);
}

/**
 * @template T
 * @param {() => T} job
 */
export function reporting(job) {
  try {
    return job();
  } catch (error) {
    if (error instanceof Error && !("payload" in error)) log(Level.FATAL, `${error} ${error.stack}`);
    throw error;
  }
}

/**
 * Throw this from a function that returns a `result`.
 * @param {"denied" | "not-found" | "invalid" | "limit" | "unavailable"} kind
 * @param {string} message
 */
export const failure = (kind, message) => Object.assign(new Error(message), { payload: { kind, message } });

/** The first value of a key. */
export const attr = (/** @type {Attrs} */ attrs, /** @type {string} */ key) => attrs.find(([k]) => k === key)?.[1];

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
export const encode = (/** @type {string} */ text) => encoder.encode(text);
export const decode = (/** @type {Uint8Array} */ bytes) => decoder.decode(bytes);

/** FNV-1a, 64 bits. */
export function hash(/** @type {string} */ text) {
  // In two halves, as a bigint a byte is slow.
  let high = 0xcbf29ce4;
  let low = 0x84222325;
  for (const byte of encode(text)) {
    low = (low ^ byte) >>> 0;
    const product = low * 0x1b3;
    high = (Math.imul(high, 0x1b3) + (low << 8) + Math.floor(product / 2 ** 32)) >>> 0;
    low = product >>> 0;
  }
  return (BigInt(high) << 32n) | BigInt(low);
}
