// @ts-check
// A caller may know a value by a name that gives it away, so the host is told of the strings on the stack.
"use strict";

const { report } = require("../../../lib/runner/hooks/variables.cjs");
const { variablesIn, variablesOf } = require("./inspector.cjs");
const { scripts } = require("./scripts.cjs");

const MOST_FRAMES = 8;

/** The functions whose outer variables have been read. That takes long, and so is done once. @type {Set<string>} */
const known = new Set();

/** @param {any[]} frames */
function reportSecrets(frames) {
  for (const frame of frames.filter(({ location }) => scripts.has(location.scriptId)).slice(0, MOST_FRAMES)) {
    const place = JSON.stringify(frame.functionLocation);
    const all = frame.scopeChain.filter((/** @type {any} */ { type }) => type !== "global" && type !== "with");
    const variables = known.has(place) ? variablesOf(frame) : variablesIn(all);
    known.add(place);
    report(Object.fromEntries(variables.filter(([, value]) => typeof value === "string")));
  }
}

module.exports = { reportSecrets };
