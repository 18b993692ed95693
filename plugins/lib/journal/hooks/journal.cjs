// @ts-check
// Appends to an adapter's journal, one file per process or thread. plugins/lib/journal/README.md has the format.
// Each line is on disk when the call returns, and no failure to write reaches the tests.
"use strict";

// Taken now, as tests mock `fs` and fake the clock.
const { closeSync, mkdirSync, openSync, rmSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { original } = require("./environment.cjs");
const { stringify } = JSON;
const hrtime = process.hrtime.bigint;
// A runner may move to its root later.
const cwd = process.cwd();
const words = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
const origin = { wall: Date.now() + 0.5, monotonic: hrtime() };

const MAX_TEXT_CHARS = 256 * 1024;
const CONTEXT_LINES = 4;
const PROGRESS_INTERVAL_MS = 500;
/** A rolling journal keeps its last two files of this size. */
const ROLLING_BYTES = 16 << 20;

/**
 * `true` is a flag, an array repeats the key, and `false` and `undefined` leave it out.
 * @typedef {Record<string, string | number | boolean | string[] | undefined>} Attrs
 * @typedef {{ file: string, line?: number, column?: number }} Location
 * @typedef {{ id: string, name: string, started?: number, location?: Location, attrs?: Attrs }} Begin
 * @typedef {Begin & { outcome: string, duration?: number, message?: string, stack?: string }} Test
 * @typedef {{ kind: string, id?: string, time?: number, level?: "info" | "warn" | "error", test?: string,
 *   text?: string, attrs?: Attrs }} Event
 */

/** Milliseconds since the epoch, whatever a test does to `Date`. */
const now = () => origin.wall + Number(hrtime() - origin.monotonic) / 1e6;

/** Both ends, and from between them the changed lines of a diff with their neighbours. @param {string} text */
function abridged(text) {
  const part = Math.floor(MAX_TEXT_CHARS / 3);
  const lines = text.slice(part, -part).split("\n");
  const kept = lines.map(() => false);
  lines.forEach((line, at) => {
    if (/^\s*[-+]/.test(line)) kept.fill(true, Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
  });
  const middle = lines.flatMap((line, at) => (kept[at] ? [line] : kept[at - 1] ? ["…"] : []));
  return [text.slice(0, part), "…", middle.join("\n").slice(0, part - 8), "…", text.slice(-part)].join("\n");
}

/** @type {(key: string, value: unknown) => unknown} */
function bounded(_, value) {
  if (typeof value !== "string") return value;
  const text = value.length > MAX_TEXT_CHARS ? abridged(value) : value;
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** `command` starts the runner again, without its choice of tests. @type {(name: string, command?: string[]) => object} */
const invocation = (name, command) => {
  const variables = command && process.env;
  // A worker that takes its orders from a parent cannot be started by itself.
  const own = command && !process.send && { words, options: process.execArgv.length, variables: original() };
  return { name, command, time: now(), cwd, script: variables?.npm_lifecycle_script, variables, process: own };
};

/**
 * @param {string} adapter
 * @param {boolean} [isRolling] for a process that may write without end, such as a server
 */
function open(adapter, isRolling) {
  /** @type {number | undefined} */
  let file;
  /** @type {string[]} */
  const paths = [];
  let bytes = 0;
  /** @param {object} line */
  function write(line) {
    try {
      if (file === undefined) {
        const folder = join(__dirname, "../../../journal", adapter);
        mkdirSync(folder, { recursive: true });
        paths.unshift(join(folder, `${process.pid}-${hrtime()}.jsonl`));
        file = openSync(paths[0], "a");
        paths.splice(2).forEach((path) => rmSync(path));
      }
      const text = stringify(line);
      // A replacer is slow, and seldom has anything to do.
      const isPlain = text.length <= MAX_TEXT_CHARS && !text.includes("\\ud");
      bytes += writeSync(file, `${isPlain ? text : stringify(line, bounded)}\n`);
      if (isRolling && bytes > ROLLING_BYTES) {
        closeSync(file);
        [file, bytes] = [undefined, 0];
      }
    } catch {
      // A full disk costs the evidence, not the test.
    }
  }
  /** @type {number | undefined} */
  let progressFile;
  let lastProgress = 0;
  /** Also tells the host that the tests move on, which keeps a quiet suite from being ended. @param {object} line */
  function advance(line) {
    write(line);
    if (now() - lastProgress < PROGRESS_INTERVAL_MS) return;
    lastProgress = now();
    try {
      if (progressFile === undefined) progressFile = openSync(join(__dirname, "../../../journal/progress"), "a");
      writeSync(progressFile, ".");
    } catch {
      // Output still counts as progress.
    }
  }
  return {
    /** What is to run: a count of tests, those of one `file`, or the `files`. @param {{ tests?: number, file?: string, files?: string[] }} plan */
    plan: (plan) => write({ type: "plan", ...plan }),
    /** The runner was seen, even if it runs no test. @type {(name: string, command?: string[]) => void} */
    runner: (name, command) => write({ type: "runner", ...invocation(name, command) }),
    /** Like `runner`, but the process crashed unless it calls `finished`. @type {(name: string, command?: string[]) => void} */
    started: (name, command) => write({ type: "started", ...invocation(name, command) }),
    finished: () => write({ type: "finished" }),
    /** An attempt that no `test` line ends was interrupted. @param {Begin} test */
    begin: (test) => advance({ type: "begin", started: now(), ...test }),
    /** One attempt, told from the test's others by `attrs.attempt`. @param {Test} test */
    test: (test) => advance({ type: "test", ...test }),
    /** Where an attempt is now, in case it never ends. @param {{ stack: string, location?: Location, attrs: Attrs }} sample */
    sample: (sample) => write({ type: "sample", ...sample }),
    /** A later event with the same `id` replaces this one. @param {Event} event */
    event: (event) => write({ type: "event", time: now(), ...event }),
    /** What failed outside any test. @type {(type: string, text: string, attrs?: Attrs) => void} */
    problem: (type, text, attrs) =>
      write({ type: "event", kind: "problem", level: "error", time: now(), text, attrs: { type, ...attrs } }),
    /** For the host to learn their secrets. @param {string[]} values each `NAME=value` */
    variables: (values) => write({ type: "variables", values }),
    /** @param {string} text */
    warning: (text) => write({ type: "warning", text }),
    /** A line that only the adapter's own reader knows. */
    write,
  };
}

module.exports = { open, now };
