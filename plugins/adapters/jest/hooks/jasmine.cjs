// @ts-check
// For jest-jasmine2, the default before Jest 27: says when each test runs, and adds that to the results of its file.
"use strict";

const { threadId } = require("node:worker_threads");
const { now } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { task } = require("../../../lib/runner/hooks/task.cjs");
const { reportTests } = require("./main.cjs");
const { journal } = require("./worker.cjs");

let attemptCount = 0;

/** Jasmine knows a test by its titles, joined by spaces. @type {(env: any, file: string) => void} */
function choose(env, file) {
  const own = task?.tests.filter((test) => test.file === file) ?? [];
  const [names, { specFilter }] = [new Set(own.map(({ name }) => name.replaceAll(" › ", " "))), env];
  if (names.size > 0) env.specFilter = (/** @type {any} */ spec) => names.has(spec.getFullName()) && specFilter(spec);
}

/** Returns the attempts, which it adds in the order of the results. @type {(environment: any, runtime: any, file: string) => { key: string, started: number }[]} */
function follow(environment, runtime, file) {
  /** @type {{ key: string, started: number }[]} */
  const all = [];
  /** @type {Map<string, { key: string, started: number }>} */
  const running = new Map();
  const isSkipped = (/** @type {any} */ { fullName }) =>
    task?.tests.length && !task.tests.some(({ name }) => name.replaceAll(" › ", " ") === fullName);
  const reporter = {
    specStarted(/** @type {any} */ spec) {
      const attempt = { key: `jasmine-${process.pid}.${threadId}-${++attemptCount}`, started: now() };
      running.set(spec.id, attempt);
      if (!isSkipped(spec)) attempts.begin(attempt.key, { journal, Error: environment.global.Error }, file);
    },
    specDone(/** @type {any} */ { id, status }) {
      const attempt = running.get(id) ?? { key: "", started: 0 };
      all.push(attempt);
      if (status === "failed") void attempts.failed(attempt.key);
      attempts.end(attempt.key);
    },
  };
  // Jest has set Jasmine up by the time that it loads the file.
  runtime.requireModule = new Proxy(runtime.requireModule, {
    apply(original, self, args) {
      const env = args[0] === file && args[1] === undefined && environment.global.jasmine?.getEnv();
      if (env) env.addReporter(reporter);
      if (env) choose(env, file);
      return Reflect.apply(original, self, args);
    },
  });
  return all;
}

/** Hooks the function of jest-jasmine2 that runs one file. @param {NodeJS.Module} loaded */
function jasmine2(loaded) {
  const runFile = loaded.exports.default ?? loaded.exports;
  attempts.claim();
  loaded.exports = (/** @type {any[]} */ ...args) => {
    const [, { displayName }, environment, runtime, file] = args;
    attempts.claim();
    const all = follow(environment, runtime, file);
    return runFile(...args).then((/** @type {any} */ result) => {
      attempts.disconnect();
      reportTests({ ...result, displayName, testExecError: undefined }, all);
      return result;
    });
  };
}

module.exports = { jasmine2 };
