// @ts-check
// In a trial, stands in for Jest's reporters, its results processor and its sequencer, which all write files.
// Jest loads it itself, so it needs nothing else.
"use strict";

/** @param {any} given the results, for the processor */
function Inert(given) {
  if (!new.target) return given;
}

Object.assign(Inert.prototype, {
  cacheResults() {},
  /** @param {unknown[]} tests */
  sort: (tests) => Reflect.get(process, Symbol.for("glassbox.order"))(tests),
});

module.exports = Inert;
