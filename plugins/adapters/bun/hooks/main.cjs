// @ts-check
// Notes when each attempt ran. Bun tells a hook no result, so `passed` only says that one ran alone, to its end.
"use strict";

// @ts-expect-error Only Bun has it.
const { afterEach, beforeEach, expect } = require("bun:test");
const { uptime } = require("node:os");
const { hide } = require("../../../lib/journal/hooks/environment.cjs");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const variables = require("../../../lib/runner/hooks/variables.cjs");

const MAX_DRIFT_MS = 2000;

const { Bun } = /** @type {any} */ (globalThis);
const booted = now() - uptime() * 1000;
const journal = open("bun");
/** A worker of `--parallel` loads this anew for each file. */
const prefix = `bun-${process.pid}-${Math.round(now())}`;
let count = 0;
/** @type {{ id: string, name: string, started: number, attrs: Record<string, string | number> } | undefined} */
let current;

/** Bun's fake timers move every precise clock, even one that was taken before. */
function time() {
  const coarse = booted + uptime() * 1000;
  return Math.abs(now() - coarse) < MAX_DRIFT_MS ? now() : coarse;
}

/** @param {() => void} work */
function quietly(work) {
  try {
    work();
  } catch (error) {
    journal.warning(`the Bun hook failed: ${error}`);
  }
}

function begin() {
  end("skipped");
  if (count === 0) variables.report();
  const id = `${prefix}-${++count}`;
  // The titles, joined by spaces. Concurrent tests have none, nor has Bun 1.3.
  const name = expect.getState?.().currentTestName ?? "";
  const attrs = { file: Bun.main, attempt: id, worker: process.pid, "bun-name": name };
  current = { id, name, started: time(), attrs };
  journal.begin(current);
}

/** @param {string} outcome */
function end(outcome) {
  if (current) journal.test({ ...current, outcome, duration: time() - current.started });
  current = undefined;
}

// First, as it throws in any program but `bun test`.
beforeEach(() => quietly(begin));
afterEach(() => quietly(() => end("passed")));
journal.runner("bun", [process.execPath.includes("/node_modules/") ? process.execPath : "bun", "test"]);
hide();
const own = process.execArgv.findIndex((word) => /\/node_modules\/bun-preload-\w+\.cjs$/.test(word));
if (own >= 0) process.execArgv.splice(own, 1);
require("./fetch.cjs").watch(() => current?.id, variables.report);
