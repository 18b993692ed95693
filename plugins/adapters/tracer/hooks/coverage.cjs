// @ts-check
// Reports the lines that each attempt runs, from V8's counts of blocks.
"use strict";

const { journal, post } = require("./inspector.cjs");
const { noteCompiled, scriptOf, sourceLine } = require("./scripts.cjs");

/** How Node, Jest and Vitest begin the function that they put around a module. */
const WRAPPER = /^(?:'use strict';(?=async \()|\(\{"Object\.<anonymous>":(?=function)|\((?=function \(exports, ))/;
const ENUM = /^\s*(?:export\s+)?(?:const\s+)?enum\s/;
/** Babel's function that only hands on the call of an async one. */
const FORWARDER = /^[^{]*\{\s*return _[\w$]+\.apply\(this, arguments\);\s*\}$/;
/** Ways to give a function its name, at the start of its text or before it. */
const NAMED_WITHIN =
  /^(?:(?:export|default|async|static|public|private|protected|get|set|function)\b[\s*]*)*(?!(?:async|function)\b)(#?[\w$]+)\s*[(<]/;
const NAMED_BEFORE = /([\w$.#]+)\s*(?::[^=]+)?[=:]\s*$|function[\s*]+([\w$]+)\s*$/;
const CALL_BEFORE = /([\w$.]+)\(\s*(["'`][^"'`]{0,40}["'`])?[^()]*$/;

/**
 * @typedef {InstanceType<typeof import("./scripts.cjs").Script>} Script
 * @typedef {{ start: number, end: number, file: string, first: number, last: number, name?: string, callee?: string }} Declared
 */
/** The functions that V8 has told of, by their start. One that is not the user's is null. @type {WeakMap<Script, Map<number, Declared | null>>} */
const tables = new WeakMap();
/** By attempt: for each function that has run, the indices of its points that have. @type {Map<string, Map<Declared, Set<number>>>} */
const running = new Map();
/** The same for a test by itself, which the subtests after it depend on. @type {Map<string, Map<Declared, Set<number>>>} */
const heritable = new Map();
/** @type {WeakMap<Declared, Script>} */
const homes = new WeakMap();
/** @type {string | null | undefined} */
let lastFile = null;

/** @type {(script: Script, given: string, range: any) => Declared | null} */
function declare(script, given, { startOffset: start, endOffset: end }) {
  const [from, to] = script.pointsIn(start, end);
  const isAtStart = (start === 0 && !given) || start === WRAPPER.exec(script.text)?.[0].length;
  const isModule = isAtStart && end >= script.text.trimEnd().length - 4;
  if (from === to || isModule || given.startsWith("<")) return null;
  const { file, line, column } = script.points[from];
  const own = script.points.slice(from, to).filter((point) => point.file === file);
  // What a compiler has added, such as the getter of an export, has no places of its own.
  if (script.map && own.every((point) => point.line === line && point.column === column)) return null;
  const text = sourceLine(file, line);
  // Compilers make a function of an enum or a class.
  const isCalledAtOnce = !given && /^\)?\(/.test(script.text.slice(end, end + 2)) && !/\bfunction\b|=>/.test(text);
  if (ENUM.test(text) || (script.map && (isCalledAtOnce || FORWARDER.test(script.text.slice(start, end))))) return null;
  // The first word of an arrow function lies inside its brackets.
  const [before, within] = [text.slice(0, column).replace(/(?:async\s*)?(?:<.*>)?[({[.\s]*$/, ""), text.slice(column)];
  // A compiler's own names, such as `_callee`, are not in the source.
  const lastName = given.replace(/.*[. ]/, "");
  const near = `${sourceLine(file, line - 1)} ${text}`;
  const isGiven = lastName && lastName !== "default" && (!script.map || near.split(/[^\w$#]+/).includes(lastName));
  const written =
    script.map && (NAMED_BEFORE.exec(before)?.slice(1).find(Boolean) ?? (given && NAMED_WITHIN.exec(within)?.[1]));
  const call = CALL_BEFORE.exec(text.slice(0, column).replace(/\((?=[{[.\s]*$)(?<=[(,]\s*(?:async\s*)?\()/, ""));
  const declared = {
    start,
    end,
    file,
    first: line,
    last: own.reduce((last, point) => Math.max(last, point.line), line),
    name: (isGiven ? given.replace(/^(?:module\.)?exports\./, "") : written) || undefined,
    callee: call ? `${call[1]}(${call[2] ?? ""})` : undefined,
  };
  homes.set(declared, script);
  return declared;
}

/** What has run since the last call, as points by function. */
function take() {
  const { result } = post("Profiler.takePreciseCoverage");
  /** @type {Map<Declared, number[]>} */
  const ran = new Map();
  for (const { scriptId, url, functions } of result) {
    const script = scriptOf(scriptId, url)?.load();
    if (!script) continue;
    const table = tables.get(script) ?? new Map();
    tables.set(script, table);
    /** For each point, the function that ran it. @type {(Declared | null)[]} */
    const owners = Array(script.points.length).fill(null);
    // V8 lists a range before those inside it.
    for (const { functionName, ranges } of functions) {
      const key = ranges[0].startOffset + 1 / ranges[0].endOffset;
      if (!table.has(key)) table.set(key, declare(script, functionName, ranges[0]));
      for (const { startOffset, endOffset, count } of ranges) {
        owners.fill(count > 0 ? table.get(key) : null, ...script.pointsIn(startOffset, endOffset));
      }
    }
    owners.forEach((owner, index) => owner && (ran.get(owner)?.push(index) ?? ran.set(owner, [index])));
  }
  return ran;
}

/** The innermost function with a name that it is or lies in; else itself. @param {Declared} declared */
function unitOf(declared) {
  if (declared.name) return declared;
  const all = [...(tables.get(/** @type {Script} */ (homes.get(declared)))?.values() ?? [])];
  const around = all.filter((other) => other?.name && other.start <= declared.start && declared.end <= other.end);
  return around.sort((a, b) => (b?.start ?? 0) - (a?.start ?? 0))[0] ?? declared;
}

/** A line's branch stands for which of its words ran, and for the next line that did. @type {(declared: Declared, indices: Iterable<number>) => object} */
function describe(declared, indices) {
  const script = /** @type {Script} */ (homes.get(declared));
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (const index of indices) {
    const { file, line } = script.points[index];
    if (file === declared.file) sums.set(line, (sums.get(line) ?? 0) + index * index);
  }
  const lines = [...sums.keys()].sort((a, b) => a - b);
  const sites = lines.map((line, at) => [line, ((sums.get(line) ?? 0) * 31 + (lines[at + 1] ?? 0)) % 2 ** 32]);
  const { name, callee, first, last, file } = unitOf(declared);
  const own = declared.name ?? "(anonymous)";
  const handle = JSON.stringify([script.path, declared.start, declared.end, own, file, first]);
  return { handle, file: declared.file, name: name ?? callee ?? "(anonymous)", first, last, sites };
}

/** @type {(attempt: string, ran: Map<Declared, Iterable<number>>) => void} */
const report = (attempt, ran) =>
  journal.write({ type: "coverage", attempt, functions: [...ran].map((entry) => describe(...entry)) });

/** Gives what has run to the attempts under way. */
function update() {
  const ran = take();
  if (running.size === 0) return report("", ran);
  const all = [...running.values(), ...[...heritable.values()].slice(-1)];
  for (const [declared, indices] of ran) {
    for (const own of all) own.set(declared, new Set([...(own.get(declared) ?? []), ...indices]));
  }
}

/** @type {(attempt: string, file?: string) => void} */
function begin(attempt, file) {
  // Taking counts is slow. What runs between the tests of one file, such as a `beforeAll`, is left to the next.
  if (running.size > 0 || file !== lastFile) update();
  lastFile = file;
  running.set(attempt, new Map([...heritable.values()].flatMap((ran) => [...ran])));
  heritable.set(attempt, new Map());
}

/** @param {string} attempt */
function end(attempt) {
  const ran = running.get(attempt);
  if (!ran) return;
  update();
  running.delete(attempt);
  heritable.delete(attempt);
  report(attempt, ran);
}

function start() {
  noteCompiled();
  post("Profiler.enable");
  post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  for (const [event, listener] of Object.entries({ begin, end, failure: end })) {
    /** @type {NodeJS.EventEmitter} */ (process).on(`glassbox:${event}`, (attempt, file) => {
      try {
        listener(attempt, file);
      } catch {
        // The host says that nothing was seen.
      }
    });
  }
}

module.exports = { start };
