// @ts-check
// What a trial asks of the hooks. In any other run there is no task.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

const POLL_MS = 5;

/**
 * @typedef {{ file: string, name: string, project: string, subject: boolean }} Chosen
 * @typedef {{ file: string, line: number, expressions: string[] }} Probe
 * @typedef {{ tests: Chosen[], watches: { handle: string, line: number }[], probe: Probe | null, root: string,
 *   copyOf: string | null, coverage: boolean, localOnly: boolean, waits: boolean, otherFiles: string[] }} Task
 */
const path = join(__dirname, "../../../task.json");
const read = () => JSON.parse(readFileSync(path, "utf8"));
/** @type {Task | undefined} */
const task = existsSync(path) ? read() : undefined;
const tests = task?.tests ?? [];
/** Those of the chosen tests, in their order. None if all tests are to run. */
const files = [...new Set(tests.map(({ file }) => file))];
const keys = new Set(tests.map(({ file, name, project }) => `${file}\n${name}\n${project}`));

/** @type {(file: string | undefined, name: string, project?: string) => boolean} */
const isChosen = (file, name, project) => keys.size === 0 || keys.has(`${file}\n${name}\n${project ?? ""}`);

/** Sorts things by the order of their files in the task. @type {<T>(all: T[], fileOf: (one: T) => string) => T[]} */
const inOrder = (all, fileOf) => [...all].sort((a, b) => files.indexOf(fileOf(a)) - files.indexOf(fileOf(b)));

/** @type {(() => void)[]} */
const listeners = [];
/** Set by a runner's hook that will wait later than when the process is claimed. */
const turn = { isPutOff: false };

/** @param {() => void} listener */
const onTurn = (listener) => void (task?.waits ? listeners.push(listener) : listener());

/** A runner may be started while the trial before it runs. This blocks until its turn has come, and its watches. */
function awaitTurn() {
  try {
    while (task?.waits && Object.assign(task, read()).waits) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
    }
  } catch {
    // The trial was called off, and its folder has gone.
    process.kill(process.pid, "SIGKILL");
  }
  for (const listener of listeners.splice(0)) listener();
}

module.exports = { awaitTurn, files, inOrder, isChosen, onTurn, task, turn };
