// @ts-check
// Evaluates a probe's expressions each time that its line is about to run.
"use strict";

const { now } = require("../../../lib/journal/hooks/journal.cjs");
const { describe } = require("./describe.cjs");
const { TAKE, journal, onPause, post, take } = require("./inspector.cjs");
const { onScript, sourceLine } = require("./scripts.cjs");
const { reportSecrets } = require("./secrets.cjs");

const MOST_HITS = 500;
const TIMEOUT_MS = 1000;
/** From a line without code, the probe moves down at most so far. */
const MOST_LINES_SKIPPED = 20;
const MOST_RENAMES = 8;
/** In the state machine of an async function, Babel's map gives such a start of a statement to the line before. */
const ADDED_START = /\n\s*(if \(!\(?|return (?:_context\d*\.\w+\([^,]*, )?)$/;
const UNKNOWN = /^ReferenceError: ([\w$]+) is not defined/;

/**
 * @typedef {InstanceType<typeof import("./scripts.cjs").Script>} Script
 * @typedef {import("../../../lib/runner/hooks/task.cjs").Probe} Probe
 */
/** By the id of the breakpoint. @type {Map<string, Script>} */
const placed = new Map();
let hits = 0;

/** The first place at which the debugger can stop for the line, or else for a line below. @type {(script: Script, probe: Probe) => any} */
function stopFor(script, { file, line: asked }) {
  const { points } = script.load();
  for (let line = asked; line <= asked + MOST_LINES_SKIPPED; line++) {
    const own = points.flatMap((point, index) => (point.file === file && point.line === line ? [index] : []));
    if (own.length === 0) continue;
    const [start, end] = [points[own[0]].offset, points[own[own.length - 1] + 1]?.offset ?? script.text.length];
    const added = ADDED_START.exec(script.text.slice(Math.max(0, start - 60), start))?.[1];
    const [first] = added ? script.stops(start - added.length, start) : [];
    if (first) return { ...first, line };
    const isOnLine = (/** @type {any} */ stop) => own.includes(script.pointsIn(0, script.offsetOf(stop) + 1)[1] - 1);
    const stops = script.stops(start, end).filter(isOnLine);
    // In `const f = (a) => a + 1`, the function's own code is what is meant.
    const arrow = /^[^(]*=\s*(?:async\s*)?(?:\([^)]*\)|[\w$]+)\s*=>|^[^(]*=\s*(?:async\s+)?function\b/.exec(
      script.text.slice(start, end),
    );
    const inner = stops.filter((stop) => script.offsetOf(stop) >= start + (arrow?.[0].length ?? 0));
    // Minified, the end of a function may share its place with the statement after it.
    const stop = inner.find(({ type }) => type !== "return") ?? inner[0];
    if (stop) return { ...stop, line };
  }
  return undefined;
}

/** What a compiler has made of a name, as it renames imports. @type {(script: Script, probe: Probe, name: string) => string | undefined} */
function renamed(script, { file, line }, name) {
  const isUse = (/** @type {import("./scripts.cjs").Point} */ point) =>
    point.file === file && /^[\w$]+/.exec(sourceLine(file, point.line).slice(point.column))?.[0] === name;
  const uses = script.points.filter(isUse).sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line));
  const pattern = new RegExp(`^(?:0,\\s*)?([\\w$]+(?:\\.(?:default|${name.replaceAll("$", "\\$")})\\b)?)`);
  const names = uses.map(({ offset }) => pattern.exec(script.text.slice(offset, offset + 200))?.[1]);
  return names.find((other) => other && other !== name && !/^(?:const|var|let|await|\d+)$/.test(other));
}

/** @type {(callFrameId: string, script: Script, probe: Probe, expression: string) => string} */
function evaluate(callFrameId, script, probe, expression) {
  /** @type {Map<string, string>} */
  const renames = new Map();
  for (;;) {
    const call = `((${[...renames.keys()]}) => ${TAKE}((${expression}\n)))(${[...renames.values()]})`;
    let error;
    try {
      const options = { callFrameId, expression: call, silent: true, timeout: TIMEOUT_MS };
      const { exceptionDetails: details } = post("Debugger.evaluateOnCallFrame", options);
      if (!details) return describe(take());
      error = `${details.exception?.description ?? details.exception?.value ?? details.text}`.split("\n")[0];
    } catch {
      return `[did not end within ${TIMEOUT_MS} ms]`;
    }
    const name = UNKNOWN.exec(error)?.[1];
    const other = name && !renames.has(name) && renames.size < MOST_RENAMES && renamed(script, probe, name);
    if (!name) return `[${error}]`;
    if (!other) return `[${error}, or is an outer variable that no function uses]`;
    renames.set(name, other);
  }
}

/** @param {Probe} probe */
function start(probe) {
  onPause(({ callFrames, hitBreakpoints = [] }) => {
    const script = placed.get(hitBreakpoints[0]);
    if (!script) return;
    reportSecrets(callFrames);
    const values = probe.expressions.map((expression) =>
      evaluate(callFrames[0].callFrameId, script, probe, expression),
    );
    journal.write({ type: "hit", time: now(), values });
    if (++hits < MOST_HITS) return;
    journal.write({ type: "cut" });
    post("Debugger.setBreakpointsActive", { active: false });
  });
  onScript((script) => {
    if (!script.files.includes(probe.file)) return;
    const { line = 0, scriptId, lineNumber, columnNumber } = stopFor(script, probe) ?? {};
    journal.write({ type: "probed", line });
    if (line)
      placed.set(
        post("Debugger.setBreakpoint", { location: { scriptId, lineNumber, columnNumber } }).breakpointId,
        script,
      );
  });
  // Loading must not use up the hits of the test.
  /** @type {NodeJS.EventEmitter} */ (process).on("glassbox:begin", () => {
    if (hits >= MOST_HITS) post("Debugger.setBreakpointsActive", { active: true });
    hits = 0;
  });
}

module.exports = { start };
