// @ts-check
// In the process that runs a test file: reports each attempt, from the events of jest-circus.
"use strict";

const { threadId } = require("node:worker_threads");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { appendOutput, describe, locationOf, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const modules = require("../../../lib/runner/hooks/modules.cjs");
const { awaitTurn, isChosen, task } = require("../../../lib/runner/hooks/task.cjs");
const variables = require("../../../lib/runner/hooks/variables.cjs");

const TIMEOUT = /^(?:\w*Error: )?(?:thrown: "?)?(Exceeded timeout of .*)/;

const journal = open("jest");
/** @typedef {{ key: string, started: number, phase?: string, failed?: boolean, output?: string }} Attempt */
/** By the test of jest-circus. @type {Map<unknown, Attempt>} */
const running = new Map();
let attemptCount = 0;
let openFiles = 0;

/** @param {any} config */
const projectOf = ({ displayName }) => displayName?.name ?? displayName;

/** @type {(block: any) => string[]} */
const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);

/** @type {(node: any) => number} */
const countTests = ({ children }) =>
  children ? children.reduce((/** @type {number} */ sum, /** @type {any} */ child) => sum + countTests(child), 0) : 1;

/** A timeout or another thrown value has no stack, so it gets that of its declaration. @param {any} entry */
function errorOf(entry) {
  if (!Array.isArray(entry)) return entry;
  const [error, declaration] = entry;
  if (typeof error?.stack === "string") return error;
  const message = typeof error === "string" ? error : textOf([error]);
  return { message, stack: declaration?.stack };
}

/** @type {(environment: any, config: any, file: string) => Record<string, (event: any, state: any) => any>} */
function eventHandlers(environment, config, file) {
  const project = projectOf(config);
  /** Tests may share a name. @type {Map<string, unknown[]>} */
  const namesakes = new Map();
  /** Tests that a `beforeAll` has failed. @type {Set<unknown>} */
  const doomed = new Set();
  /** Before 29.5, only its first hook or its body tells that this test is not skipped. @type {unknown} */
  let next;

  /** @type {(test: any, attempt?: Attempt) => import("../../../lib/journal/hooks/journal.cjs").Begin} */
  function identify(test, attempt) {
    const name = titles(test).join(" › ");
    const others = namesakes.get(name) ?? [];
    if (!others.includes(test)) namesakes.set(name, [...others, test]);
    const id = `${config.id ?? config.name}:${file}:${name}:${namesakes.get(name)?.indexOf(test)}`;
    return {
      id,
      name,
      started: attempt?.started,
      attrs: { file, project, attempt: attempt?.key, worker: process.pid },
    };
  }

  /** @param {any} test */
  function begin(test) {
    if (!test || running.has(test)) return;
    next = undefined;
    const attempt = { key: `jest-${process.pid}.${threadId}-${++attemptCount}`, started: now() };
    if (test.errors.length > 0) doomed.add(test);
    running.set(test, attempt);
    journal.begin(identify(test, attempt));
    attempts.begin(attempt.key, { journal, Error: environment.global.Error }, file);
  }

  /** @param {any} test */
  function pass(test) {
    const attempt = running.get(test);
    if (attempt) attempts.passed(attempt.key);
  }

  /** @type {(test: any, phase?: string) => Promise<void> | void} */
  function fail(test, phase) {
    const attempt = running.get(test);
    if (!attempt || attempt.failed) return;
    Object.assign(attempt, { failed: true, phase: doomed.has(test) ? "setup" : phase });
    return attempts.failed(attempt.key);
  }

  /** @param {any} event */
  const skip = ({ test }) => journal.test({ ...identify(test), outcome: "skipped" });

  /** @param {any} test */
  function end(test) {
    const attempt = running.get(test);
    if (!attempt) return;
    const passed = { ...identify(test, attempt), outcome: "passed", duration: now() - attempt.started };
    running.delete(test);
    attempts.end(attempt.key, test.errors.length > 0);
    if (test.errors.length === 0) return journal.test(passed);
    const { code, ...failure } = describe(test.errors.map(errorOf), locationOf(test.asyncError));
    const { phase, output } = attempt;
    const timeout = TIMEOUT.exec(failure.message)?.[1];
    const result = timeout ? { outcome: "timed-out", message: timeout } : { outcome: "failed" };
    journal.test({ ...passed, ...failure, ...result, attrs: { ...passed.attrs, code, phase, output } });
  }

  /** Jest runs a block's `beforeAll` unless the block is skipped too. @type {(node: any) => boolean} */
  function choose(node) {
    const runs = node.children?.map(choose).includes(true) ?? isChosen(file, titles(node).join(" › "), project);
    if (!runs) node.mode = "skip";
    return runs;
  }

  return {
    setup: awaitTurn,
    run_start(_, { rootDescribeBlock }) {
      if (task) choose(rootDescribeBlock);
      journal.plan({ file, tests: countTests(rootDescribeBlock) });
    },
    test_start: ({ test }) => void (next = test),
    test_started: ({ test }) => begin(test),
    hook_start: ({ hook }) => (hook.type === "beforeEach" ? begin(next) : undefined),
    test_fn_start: ({ test }) => begin(test),
    test_skip: skip,
    test_todo: skip,
    test_fn_success: ({ test }) => pass(test),
    test_fn_failure: ({ test }) => fail(test),
    hook_failure: ({ test, hook }) => fail(test, hook.type === "beforeEach" ? "setup" : "teardown"),
    // A snapshot or `expect.assertions` fails the test only now.
    test_done: ({ test }) => (test.errors.length > 0 ? Promise.resolve(fail(test)).then(() => end(test)) : end(test)),
    run_finish(_, { unhandledErrors }) {
      if (unhandledErrors.length === 0) return;
      const type = namesakes.size > 0 ? "global-error" : "load-error";
      journal.problem(type, textOf(unhandledErrors.map(errorOf)), { file, worker: process.pid });
    },
  };
}

/** @type {(environment: any, config: any, file: string) => void} */
function listen(environment, config, file) {
  const theirs = environment.handleTestEvent;
  const ours = eventHandlers(environment, config, file);
  const warn = (/** @type {unknown} */ error) => journal.warning(`the Jest hook failed: ${error}`);
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {unknown} */ state) => {
    let pending;
    try {
      // Each test file has a copy of `process.env`.
      if (/_(?:success|failure)$/.test(event.name)) variables.report(environment.global.process?.env);
      pending = ours[event.name]?.(event, state)?.catch(warn);
    } catch (error) {
      warn(error);
    }
    // The user's handler may close the page, so it waits for the snapshot too.
    const next = () => theirs?.call(environment, event, state);
    return pending ? pending.then(next) : next();
  };
}

/** Jest loads a test's modules itself, since 30.5 through a class of its own. @param {any} runtime */
function announceModules(runtime) {
  const executor = Object.values(runtime).find((part) => part?.constructor?.name === "ModuleExecutor");
  const [owner, name] = executor ? [executor, "exec"] : [runtime, "_execModule"];
  if (!owner[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(execute, self, args) {
      const result = Reflect.apply(execute, self, args);
      modules.loaded(args[0]);
      return result;
    },
  });
}

/** Hooks the function of jest-circus that runs one file. @param {NodeJS.Module} loaded */
function circus(loaded) {
  const runFile = loaded.exports.default ?? loaded.exports;
  // Jest is about to copy `process.env` for the first file.
  attempts.claim();
  loaded.exports = (/** @type {any[]} */ ...args) => {
    const [, config, environment, runtime, file] = args;
    attempts.claim();
    listen(environment, config, file);
    announceModules(runtime);
    openFiles++;
    // An `await` would put this function into the stacks that Jest prints.
    return runFile(...args).finally(() => {
      openFiles--;
      variables.report(environment.global?.process?.env);
      attempts.disconnect();
    });
  };
}

/** Hooks `@jest/console`. Jest cuts the origin of a message at this function, so it shows no frame of ours. @param {NodeJS.Module} module */
function hookConsole({ exports: { BufferedConsole } }) {
  const { write } = BufferedConsole;
  BufferedConsole.write = (/** @type {any[]} */ ...args) => {
    for (const attempt of running.values()) attempt.output = appendOutput(attempt.output, `${args[2]}\n`);
    return write.apply(BufferedConsole, args);
  };
}

const isRunningFile = () => openFiles > 0;

module.exports = { circus, console: hookConsole, isRunningFile, journal, projectOf };
