// @ts-check
// Reports the tests of `node:test` from inside the process that runs them. A reporter would
// displace the user's, so it wraps the class `Test`, which it meets as an async resource.
"use strict";

const { createHook } = require("node:async_hooks");
const { share } = require("../../../lib/journal/hooks/environment.cjs");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { appendOutput, describe, pathOf, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const { watchOutput } = require("../../../lib/runner/hooks/printed.cjs");
const { isChosen, task } = require("../../../lib/runner/hooks/task.cjs");

/** The options of which a single test needs none. */
const OF_THE_WHOLE_RUN =
  /^--(?:experimental-)?(?:test-(?!timeout|isolation|global-setup|module-mocks|force-exit)|watch)/;

const journal = open("node-test");
/** @typedef {{ id: string, started: number, failed?: boolean, output?: string }} Attempt */
/** @type {Map<any, Attempt>} */
const running = new Map();
const ended = new WeakSet();
let count = 0;

/** @type {(test: any) => string[]} */
const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
const isTest = (/** @type {any} */ test) => test.parent && test.constructor.name === "Test";
const fileOf = (/** @type {any} */ test) => pathOf(test.loc?.file ?? process.argv[1]);

/** Node wraps what a test throws. @type {(error: any) => unknown} */
function unwrap(error) {
  if (error?.code !== "ERR_TEST_FAILURE") return error;
  return typeof error.cause === "object" && error.cause ? unwrap(error.cause) : { message: error.message };
}

/** @type {(test: any, attempt: Attempt) => import("../../../lib/journal/hooks/journal.cjs").Begin} */
const identify = (test, { id, started }) => ({
  id,
  name: titles(test).join(" › "),
  started,
  location: test.loc && { ...test.loc, file: fileOf(test) },
  attrs: { file: fileOf(test), attempt: id, worker: process.pid, selector: !test.passed && selectorOf(test) },
});

/** A subtest runs only with the test around it. @type {(test: any) => string[]} */
function selectorOf(test) {
  if (isTest(test.parent)) return selectorOf(test.parent);
  return [`--test-name-pattern=^${test.name.replace(/[\\^$*+?.()|[\]{}]/g, "\\$&")}$`, process.argv[1] ?? fileOf(test)];
}

/** The words that start Node again as it was started, for other tests. */
function command() {
  const options = process.execArgv;
  const isDropped = (/** @type {string} */ word, /** @type {number} */ at) =>
    /^--test(?:=|$)/.test(word) ||
    OF_THE_WHOLE_RUN.test(word.startsWith("-") ? word : (options[at - 1] ?? "").replace(/.*=.*/s, ""));
  return ["node", ...options.filter((word, at) => !isDropped(word, at)), "--test"];
}

/** @returns {Attempt} */
const newAttempt = () => ({ id: `node-test-${process.pid}-${++count}`, started: now() });

/** Whether a trial has chosen this test, or one around it. @type {(test: any) => boolean} */
const isWithinChosen = (test) =>
  Boolean(test.parent) && (isChosen(fileOf(test), titles(test).join(" › ")) || isWithinChosen(test.parent));

/** A subtest runs only with the tests around it. @param {any} test */
function isNeeded(test) {
  const start = `${titles(test).join(" › ")} › `;
  return isWithinChosen(test) || task?.tests.some(({ name }) => name.startsWith(start));
}

/** @param {any} test */
function begin(test) {
  if (!isTest(test) || running.has(test)) return;
  if (task && !isNeeded(test)) return void Object.assign(test, { fn() {}, skipped: true });
  const attempt = newAttempt();
  running.set(test, attempt);
  journal.begin(identify(test, attempt));
  attempts.begin(attempt.id, { journal });
}

/** A test that fails only by a subtest has that one's error, and so is no cause of its own. @type {(test: any) => any} */
function originOf(test) {
  const hasFailed = (/** @type {any} */ { error, passed, isTodo }) => error && !passed && !isTodo;
  const subtest = test.error?.failureType === "subtestsFailed" && test.subtests.find(hasFailed);
  return subtest ? originOf(subtest) : test;
}

/** @param {any} test */
function end(test) {
  if (ended.has(test)) return;
  ended.add(test);
  const type = test.error?.failureType;
  if (!isTest(test)) {
    const ownFailure = test.error && type !== "subtestsFailed" && type !== "cancelledByParent";
    if (ownFailure && test.constructor.name === "Suite") {
      journal.problem("global-error", `${titles(test).join(" › ")}: ${textOf([unwrap(test.error)])}`, {
        file: fileOf(test),
      });
    }
    return;
  }
  const attempt = running.get(test) ?? newAttempt();
  running.delete(test);
  if (test.error && !attempt.failed) /** @type {NodeJS.EventEmitter} */ (process).emit("glassbox:failure", attempt.id);
  attempts.end(attempt.id);
  if (running.size === 0) attempts.rest();
  const result = { ...identify(test, attempt), duration: now() - attempt.started };
  if (test.skipped || test.isTodo) return journal.test({ ...result, outcome: "skipped" });
  if (test.passed) return journal.test({ ...result, outcome: "passed" });
  const origin = originOf(test);
  const { code, ...failure } = describe([unwrap(origin.error)], origin.loc && { ...origin.loc, file: fileOf(origin) });
  const outcome = type === "testTimeoutFailure" ? "timed-out" : test.cancelled ? "interrupted" : "failed";
  const phase = type !== "hookFailed" ? undefined : /before/.test(test.error.message) ? "setup" : "teardown";
  journal.test({ ...result, ...failure, outcome, attrs: { ...result.attrs, code, phase, output: attempt.output } });
}

/** @param {() => void} work */
function quietly(work) {
  try {
    work();
  } catch (error) {
    journal.warning(`the node:test hook failed: ${error}`);
  }
}

/** Under `node --test`, the runner's own reports go to stdout as bytes; what tests print is text. @param {unknown} chunk */
function printed(chunk) {
  if (typeof chunk !== "string") return;
  for (const attempt of running.values()) attempt.output = appendOutput(attempt.output, chunk);
}

/** @param {any} prototype */
function hook(prototype) {
  const { run, runHook, postRun } = prototype;
  prototype.run = function (/** @type {unknown[]} */ ...args) {
    quietly(() => begin(this));
    return run.apply(this, args);
  };
  prototype.runHook = function (/** @type {string} */ name, /** @type {unknown[]} */ ...args) {
    const failed =
      name.startsWith("after") && [...running].find(([test, attempt]) => test.error && !attempt.failed)?.[1];
    if (!failed) return runHook.call(this, name, ...args);
    failed.failed = true;
    return attempts.failed(failed.id).then(() => runHook.call(this, name, ...args));
  };
  prototype.postRun = function (/** @type {unknown[]} */ ...args) {
    // The result of a test with subtests is settled in there, but the next test may start in there too.
    if (!this.subtests?.length) quietly(() => end(this));
    const result = postRun.apply(this, args);
    quietly(() => end(this));
    return result;
  };
}

/** Without isolation, the first test that is seen may be a suite or a hook. @type {(prototype: any) => unknown} */
const baseOf = (prototype) =>
  prototype.constructor.name === "Test" ? prototype : baseOf(Object.getPrototypeOf(prototype));

/**
 * @param {boolean} isParent it only starts a process for each file
 * @param {boolean} isChild such a runner has started it for one file
 */
function install(isParent, isChild) {
  if (isParent) {
    share("GLASSBOX_NODE_TEST", String(process.pid));
    return journal.runner("node-test", command());
  }
  let loaded = false;
  const start = () => {
    journal.started("node-test", isChild ? undefined : command());
    attempts.claim();
    if (isChild) watchOutput(printed);
    // Before the listener by which Node ends the tests that a `process.exit` has cut off.
    process.prependListener("exit", (code) => (running.size > 0 && code !== 0 ? undefined : journal.finished()));
    process.on("uncaughtExceptionMonitor", (error) => {
      if (running.size === 0)
        journal.problem(count > 0 ? "crash" : "load-error", textOf([error]), { file: process.argv[1] });
    });
  };
  if (isChild) start();
  const watcher = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test" || loaded) return;
      loaded = true;
      watcher.disable();
      if (!isChild) quietly(start);
      quietly(() => hook(baseOf(Object.getPrototypeOf(resource))));
    },
  }).enable();
}

module.exports = { install };
