// @ts-check
// In a trial, stands in for Jest's reporters, its results processor and its sequencer, which all write files.
// Jest loads it itself, so it needs nothing else.
"use strict";

/** Before Jest 29.6, a sequencer is not told. */
let hasSetUp = true;

/** @param {any} given the results, for the processor */
function Inert(given) {
  if (!new.target) return given;
  if (given?.globalConfig) hasSetUp = Boolean(given.globalConfig.globalSetup);
}

Object.assign(Inert.prototype, {
  cacheResults() {},
  /** @param {unknown[]} tests */
  sort: (tests) => Reflect.get(process, Symbol.for("glassbox.order"))(tests, hasSetUp),
});

module.exports = Inert;
