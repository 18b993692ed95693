// @ts-check
// Reads a worker's messages to its main process, to learn when an attempt begins, fails and ends.
// The messages go on, whatever happens here.
"use strict";

const { setTimeout } = require("node:timers");
const journal = require("../../../lib/journal/hooks/journal.cjs").open("playwright");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const keys = require("./keys.cjs");
const tracing = require("./tracing.cjs");

const MAX_STACK_CHARS = 16 * 1024;

/** @typedef {{ attempt: string, info: any, isBodyOver: boolean, hasFailed: boolean }} Running */

/** @type {Running | undefined} */
let running;
/** The module of Playwright that knows the running test. @type {any} */
let globals;

function begin() {
  globals ??= Object.values(require.cache).find((entry) =>
    /playwright\/lib\/(?:common\/)?globals\.js$/.test(entry?.id ?? ""),
  )?.exports;
  const info = globals.currentTestInfo();
  const { id, attempt } = keys(process.ppid, info.testId, info.retry);
  const { file, line, column } = info;
  const project = info.config.projects.length > 1 && info.project.name;
  const name = info.titlePath.slice(1).join(" › ");
  journal.begin({ id, name, location: { file, line, column }, attrs: { attempt, worker: process.pid, file, project } });
  attempts.begin(attempt, { journal });
  running = { attempt, info, isBodyOver: false, hasFailed: false };
  tracing.start(info, attempt);
}

/** Keeps the test's hooks and teardown from the page until the recorder has seen it. @param {Running} test */
function checkForFailure(test) {
  const { errors, status, expectedStatus, timeout } = test.info;
  if (test.hasFailed || status === expectedStatus || status === "skipped") return;
  test.hasFailed = true;
  const waits = [attempts.failed(test.attempt, errors[0]?.stack?.slice(-MAX_STACK_CHARS))];
  // The hooks have as much time again as the test had, and must keep most of it.
  if (timeout > 0) waits.push(new Promise((resolve) => setTimeout(resolve, timeout / 2).unref()));
  /** @type {NodeJS.EventEmitter} */ (process).emit("glassbox:hold", Promise.race(waits));
}

/** @type {(method: string, params: any) => void} */
function observe(method, params) {
  if (method === "testBegin") return begin();
  if (!running) return;
  if (method === "stepBegin" && params.title === "After Hooks" && !running.isBodyOver) {
    running.isBodyOver = true;
    checkForFailure(running);
    if (!running.hasFailed) attempts.passed(running.attempt);
  } else if (running.isBodyOver && ["stepBegin", "stepEnd", "testEnd"].includes(method)) {
    checkForFailure(running);
  }
  if (method === "testEnd") {
    const { attempt } = running;
    running = undefined;
    attempts.end(attempt);
    tracing.end();
  }
}

// Before Playwright notes the variables: those that change later go to the workers of dependent projects.
attempts.claim();

const send = /** @type {Function} */ (process.send);
process.send = (/** @type {any} */ message, /** @type {any[]} */ ...rest) => {
  try {
    if (message?.method === "__dispatch__") observe(message.params.method, message.params.params);
  } catch (error) {
    journal.warning(`the hook in Playwright's worker failed, so browser evidence may be missing: ${error}`);
  }
  return send.call(process, message, ...rest);
};
