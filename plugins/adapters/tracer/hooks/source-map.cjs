// @ts-check
// Reads a script's source map. Node's own `SourceMap` names neither the sources' paths nor where a line has no mapping.
"use strict";

const { readFileSync } = require("node:fs");
const { dirname, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/**
 * Lines and columns count from 0.
 * @typedef {[generatedColumn: number, source: number, line: number, column: number]} Segment
 * @typedef {{ files: string[], segments: () => Segment[][] }} SourceMap
 */

/** The segments of each generated line. One without a source has the source -1. @param {string} mappings */
function decode(mappings) {
  const state = [0, 0, 0, 0, 0];
  return mappings.split(";").map((line) => {
    state[0] = 0;
    return line.split(",").flatMap((segment) => {
      let [field, value, shift] = [0, 0, 0];
      for (const character of segment) {
        const digit = DIGITS.indexOf(character);
        value += (digit & 31) << shift;
        shift += 5;
        if (digit & 32) continue;
        state[field++] += value & 1 ? -(value >>> 1) : value >>> 1;
        [value, shift] = [0, 0];
      }
      return field > 0 ? [/** @type {Segment} */ ([state[0], field > 1 ? state[1] : -1, state[2], state[3]])] : [];
    });
  });
}

/** Without a query, such as that by which a loader makes Node load a file anew. @param {string} url */
const pathOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/s, ""));

/** Nothing if it cannot be read. @type {(link: string, script: string) => SourceMap | undefined} */
function readSourceMap(link, script) {
  try {
    const inline = /^data:[^,]*;base64,/.exec(link)?.[0];
    const home = inline ? script : resolve(dirname(script), pathOf(link));
    const map = JSON.parse(`${inline ? Buffer.from(link.slice(inline.length), "base64") : readFileSync(home)}`);
    const locate = (/** @type {string | null} */ source) =>
      resolve(dirname(home), pathOf(map.sourceRoot ?? ""), pathOf(source ?? ""));
    // A transformer may name its one source from the project's root, or not at all.
    const isOwn = inline && map.sources.length === 1 && script.endsWith((map.sources[0] ?? "").replace(/.*\//, ""));
    return { files: isOwn ? [script] : map.sources.map(locate), segments: () => decode(map.mappings) };
  } catch {
    return undefined;
  }
}

module.exports = { pathOf, readSourceMap };
