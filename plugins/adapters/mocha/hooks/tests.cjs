// @ts-check
// Reports each attempt, from the events of a Mocha runner.
"use strict";

const { readFileSync } = require("node:fs");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { appendOutput, describe, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const { watchOutput } = require("../../../lib/runner/hooks/printed.cjs");

const TIMEOUT = /^(?:Error: )?(Timeout of \d+ms exceeded\.)/;

const journal = open("mocha");
/** @typedef {{ key: string, started: number, hasResult?: boolean, errors: unknown[], output?: string }} Attempt */
/** By test. A retry is a copy of its test. @type {WeakMap<object, Attempt>} */
const begun = new WeakMap();
/** @type {WeakMap<object, string>} */
const ids = new WeakMap();
/** It lasts through the `afterEach` hooks. @type {Attempt | undefined} */
let current;
let count = 0;
let isWatchingOutput = false;

/** @param {any} test */
function identify(test) {
  const first = test.retriedTest?.() ?? test;
  if (!ids.has(first)) ids.set(first, `mocha-${process.pid}-${++count}`);
  const attempt = begun.get(test);
  return {
    id: /** @type {string} */ (ids.get(first)),
    name: test.titlePath().join(" › "),
    started: attempt?.started,
    attrs: { file: test.file, attempt: attempt?.key, worker: process.pid },
  };
}

function end() {
  if (current) attempts.end(current.key);
  current = undefined;
}

/** @type {(test: any, started?: number) => Attempt} */
function begin(test, started = now()) {
  end();
  current = { key: `mocha-${process.pid}-${++count}`, started, errors: [] };
  begun.set(test, current);
  journal.begin(identify(test));
  attempts.begin(current.key, { journal });
  return current;
}

/** @type {(test: any, outcome: string) => void} */
function settle(test, outcome) {
  const attempt = begun.get(test);
  if (attempt?.errors.length) return;
  if (attempt) attempts.passed(attempt.key);
  if (attempt) attempt.hasResult = true;
  journal.test({ ...identify(test), outcome, duration: attempt && now() - attempt.started });
}

/** Mocha does not note where a test is declared, so its title is looked for. @param {any} runnable */
function declaration({ file, title }) {
  try {
    const holdsTitle = (/** @type {string} */ line) =>
      ["'", '"', "`"].some((quote) => line.includes(quote + title + quote));
    return { file, line: readFileSync(file, "utf8").split("\n").findIndex(holdsTitle) + 1, column: 0 };
  } catch {
    return undefined;
  }
}

/** With the diff that Mocha's reporters add, where the message lacks the values. @type {(error: any, Mocha: any) => unknown} */
function withDiff(error, { reporters: { Base }, utils }) {
  if (typeof error?.message !== "string" || !Base.showDiff?.(error) || /^\+ actual - expected/m.test(error.message)) {
    return error;
  }
  const values = [error.actual, error.expected];
  const isTold = (/** @type {unknown} */ value) => typeof value !== "object" && error.message.includes(String(value));
  if (values.every((value) => typeof value === "boolean" || isTold(value))) return error;
  const [actual, expected] = values.map((value) => (typeof value === "string" ? value : utils.stringify(value)));
  const message = `${error.message.trimEnd()}\n${Base.generateDiff(actual, expected).replace(/^ {6}/gm, "").trimEnd()}`;
  return { name: error.name, message, stack: error.stack, cause: error.cause };
}

/** @type {(runner: any, Mocha: any) => void} */
function follow(runner, Mocha) {
  let hookStarted = 0;

  /** @type {(test: any, error: unknown, phase?: string) => void} */
  function fail(test, error, phase) {
    const attempt = begun.get(test) ?? begin(test, phase ? hookStarted : undefined);
    // The `afterEach` hooks may close the page, so their commands wait for the recorder.
    /** @type {NodeJS.EventEmitter} */ (process).emit("glassbox:hold", attempts.failed(attempt.key));
    attempt.hasResult = true;
    attempt.errors.push(withDiff(error, Mocha));
    const { code, ...failure } = describe(attempt.errors, declaration(test));
    const timeout = TIMEOUT.exec(failure.message)?.[1];
    const { attrs, ...identity } = identify(test);
    journal.test({
      ...identity,
      ...failure,
      ...(timeout ? { outcome: "timed-out", message: timeout } : { outcome: "failed" }),
      duration: now() - attempt.started,
      attrs: { ...attrs, code, phase: attempt.errors.length === 1 && phase, output: attempt.output },
    });
  }

  /** A hook's failure is that of the test which it serves. @type {(runnable: any, error: unknown) => void} */
  function blame(runnable, error) {
    if (runnable.isPending?.()) return;
    const title = runnable.originalTitle ?? runnable.title;
    const test = runnable.type === "hook" && !title.startsWith('"after all"') && runnable.ctx?.currentTest;
    if (runnable.type === "test") fail(runnable, error);
    else if (test) fail(test, error, title.startsWith('"before') ? "setup" : "teardown");
    else journal.problem("global-error", `${runnable.fullTitle()}: ${textOf([error])}`, { file: runnable.file });
  }

  /** @type {(handle: (...args: any[]) => unknown) => (...args: any[]) => void} */
  const quietly =
    (handle) =>
    (...args) => {
      try {
        handle(...args);
      } catch (error) {
        journal.warning(`the Mocha hook failed: ${error}`);
      }
    };

  // Mocha takes the folders out of a stack before it emits the failure.
  runner.fail = new Proxy(runner.fail, {
    apply(original, self, args) {
      quietly(blame)(...args);
      return Reflect.apply(original, self, args);
    },
  });
  // After the reporter has announced a test, and before it prints the result.
  runner.on(
    "test",
    quietly((test) => begin(test)),
  );
  /** @type {Record<string, (...args: any[]) => unknown>} */
  const handlers = {
    hook: () => (hookStarted = now()),
    pass: (test) => settle(test, "passed"),
    pending: (test) => settle(test, "skipped"),
    retry: fail,
    suite: end,
    "suite end": end,
    end: attempts.disconnect,
  };
  for (const [event, handle] of Object.entries(handlers)) runner.prependListener(event, quietly(handle));
  if (isWatchingOutput) return;
  isWatchingOutput = true;
  watchOutput((chunk) => {
    if (current && !current.hasResult) current.output = appendOutput(current.output, Buffer.from(chunk).toString());
  });
}

module.exports = { follow, journal };
