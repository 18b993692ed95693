// @ts-check
// In a Vitest worker: says when each test begins and where it runs, and holds a failed test
// for the browser recorder before its `afterEach`. The results come from the main process.
"use strict";

const { clearInterval, setInterval } = require("node:timers");
const vm = /** @type {any} */ (require("node:vm"));
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const trial = require("../../../lib/runner/hooks/task.cjs");

const POLL_MS = 2;
const GIVE_UP_MS = 30_000;

const journal = open("vitest");

/** @type {(task: any) => string[]} */
const titles = (task) => (task && !task.filepath ? [...titles(task.suite), task.name] : []);

/** The same in the worker and in `main`, the main process. All tries of a test are one attempt. @type {(task: any, main: number) => import("../../../lib/journal/hooks/journal.cjs").Begin} */
function identify(task, main) {
  const id = `vitest-${main}-${task.id}`;
  const attrs = { file: task.file.filepath, project: task.file.projectName || undefined, attempt: id };
  return { id, name: titles(task).join(" › "), attrs };
}

/** The prototype of a class that a chunk exports under a minified name. @type {(chunk: object, name: string) => any} */
const classOf = (chunk, name) =>
  Object.values(chunk).find((value) => typeof value === "function" && value.name.endsWith(name)).prototype;

/** @type {(target: any, method: string, observe: (task: any, runner: any) => unknown) => void} */
function before(target, method, observe) {
  const original = target[method];
  target[method] = async function (/** @type {unknown[]} */ ...args) {
    try {
      await observe(args[0], this);
    } catch (error) {
      journal.warning(`the Vitest hook failed at ${method}: ${error}`);
    }
    return original?.apply(this, args);
  };
}

/** Skips what a trial has not chosen, and says whether anything is left. @type {(task: any) => boolean} */
function choose(task) {
  const { filepath, projectName } = task.file ?? task;
  const runs =
    task.tasks?.map(choose).includes(true) ?? trial.isChosen(filepath, titles(task).join(" › "), projectName);
  if (!runs) task.mode = "skip";
  return runs;
}

/** @type {(prototype: any, main: number) => void} */
function hook(prototype, main) {
  const hooked = new WeakSet();
  /** @type {Set<any>} */
  const begun = new Set();
  /** @param {any} task */
  function end(task) {
    if (!begun.delete(task)) return;
    const test = identify(task, main);
    attempts.end(test.id, task.result?.state === "fail");
    // Results reach the main process in batches, and a crash loses the last of them.
    const { state, retryCount, startTime, duration } = task.result;
    if (state === "pass" && !retryCount) journal.test({ ...test, outcome: "passed", started: startTime, duration });
  }
  if (trial.task) before(prototype, "onBeforeRunSuite", (suite) => suite.filepath && choose(suite));
  before(prototype, "onBeforeTryTask", (task, runner) => {
    // Vitest has put its own copy of this method on the instance.
    if (!hooked.has(runner)) before(runner, "onAfterRunTask", end);
    hooked.add(runner);
    // A test that skips itself never gets there.
    for (const other of begun) if (other.mode === "skip") end(other);
    if (begun.has(task)) return;
    begun.add(task);
    const test = identify(task, main);
    journal.begin({ ...test, attrs: { ...test.attrs, worker: process.pid } });
    attempts.begin(test.id, { journal }, task.file.filepath);
  });
  before(prototype, "onTaskFinished", (task) => {
    const { id } = identify(task, main);
    return task.result.state === "fail" ? attempts.failed(id) : attempts.passed(id);
  });
}

/** A trial that was started early waits until its first module of the user's is compiled. */
function awaitTurnLater() {
  trial.turn.isPutOff = true;
  vm.runInThisContext = new Proxy(vm.runInThisContext, {
    apply: (...call) => (trial.awaitTurn(), Reflect.apply(...call)),
  });
}

/** The `vm` pools load the runner's chunk anew for each test file, in its context. @param {{ runner: string, main: number }} vitest */
function hookInContexts({ runner, main }) {
  if (!vm.SourceTextModule) return;
  attempts.claim();
  vm.SourceTextModule = new Proxy(vm.SourceTextModule, {
    construct(...call) {
      const chunk = Reflect.construct(...call);
      if (chunk.identifier !== runner) return chunk;
      const poll = setInterval(() => {
        if (chunk.status !== "evaluated") return;
        clearInterval(poll);
        hook(classOf(chunk.namespace, "TestRunner"), main);
      }, 0).unref();
      return chunk;
    },
  });
}

/** The runner's chunk is safe to import once Vitest has set up the worker. @param {{ runner: string, main: number }} vitest */
function install({ runner, main }) {
  const deadline = now() + GIVE_UP_MS;
  const poll = setInterval(() => {
    const ready = "__vitest_worker__" in globalThis;
    if (ready || now() > deadline) clearInterval(poll);
    if (!ready) return;
    attempts.claim();
    import(runner).then((chunk) => hook(classOf(chunk, "TestRunner"), main)).catch(() => {});
  }, POLL_MS).unref();
}

module.exports = { awaitTurnLater, classOf, hookInContexts, identify, install, journal };
