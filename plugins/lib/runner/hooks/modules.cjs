// @ts-check
// Patches a package's CommonJS module as soon as it has run, without loading it.
"use strict";

/** @type {{ pattern: RegExp, patch: (module: any, match: RegExpExecArray) => void }[]} */
const watches = [];

/** For a runner that loads modules itself. @param {{ filename?: string }} module */
function loaded(module) {
  for (const { pattern, patch } of watches) {
    const match = pattern.exec(module.filename ?? "");
    try {
      if (match) patch(module, match);
    } catch {
      // The package works as it would have.
    }
  }
}

/** @type {(pattern: RegExp, patch: (module: any, match: RegExpExecArray) => void) => void} */
const whenLoaded = (pattern, patch) => void watches.push({ pattern, patch });

const modules = /** @type {any} */ (require("node:module")).prototype;
const { load } = modules;
modules.load = function (/** @type {string} */ file) {
  const result = load.call(this, file);
  loaded(this);
  return result;
};

module.exports = { loaded, whenLoaded };
