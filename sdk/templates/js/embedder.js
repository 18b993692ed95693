// @ts-check
import { describe, encode, exported } from "./vendor/sdk/js/glassbox.js";

const DIMENSIONS = 256;

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
});

export const embedding = exported({
  model: () => ({ id: "hashed-words-1", dimensions: DIMENSIONS, maxBatch: 64, attrs: [] }),
  embed: (/** @type {string} */ _purpose, /** @type {string[]} */ texts) => texts.map(vector),
});

/** Counts each word in the dimension that its hash picks. */
function vector(/** @type {string} */ text) {
  const counts = new Float32Array(DIMENSIONS);
  for (const word of text.toLowerCase().match(/\S+/g) ?? []) {
    counts[encode(word).reduce((hash, byte) => (hash * 31 + byte) % DIMENSIONS, 0)] += 1;
  }
  return counts;
}
