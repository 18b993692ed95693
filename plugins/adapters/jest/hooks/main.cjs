// @ts-check
// In Jest's main process: turns watch mode off, and reports what no worker can: files that fail
// to load, workers that crash, and errors of the configuration. The reporters are not touched.
"use strict";

const { reveal } = require("../../../lib/journal/hooks/environment.cjs");
const { command } = require("../../../lib/runner/hooks/command.cjs");
const { describe, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const { awaitTurn, task } = require("../../../lib/runner/hooks/task.cjs");
const { isRunningFile, journal, projectOf } = require("./worker.cjs");

const WORKER_DIED = /child process exceptions|worker process .* was terminated|ran out of memory|worker .* crashed/i;
/** The advice that Jest puts before a syntax error. */
const PREAMBLE = /^.*?Jest encountered an unexpected token.*?Details:\S*\s*/s;

/** Those that a single test needs too. */
const OPTIONS = ["--config", "-c", "--rootDir", "--env", "--testEnvironment", "--preset", "--testTimeout"];

/** @type {Set<string>} */
const reportedFiles = new Set();
let started = false;

/** @type {(file: string, error: any) => void} */
function fileFailed(file, error) {
  const text = textOf([error]).replace(PREAMBLE, "");
  journal.problem(WORKER_DIED.test(text) ? "crash" : "load-error", text, { file });
}

/**
 * For runners other than jest-circus, which tell their results only at the end of a file.
 * A test may be reported twice, and the line with its attempt then counts.
 * @type {(result: any, attempts?: { key: string, started: number }[]) => void}
 */
function reportTests(result, attempts = []) {
  const file = result.testFilePath;
  result.testResults.forEach((/** @type {any} */ test, /** @type {number} */ index) => {
    const { code, ...failure } = describe(test.failureMessages.map((/** @type {string} */ stack) => ({ stack })));
    const project = projectOf(result);
    journal.test({
      ...failure,
      id: `${project}:${file}:${index}`,
      name: [...test.ancestorTitles, test.title].join(" › "),
      outcome: ["passed", "failed"].includes(test.status) ? test.status : "skipped",
      duration: test.duration,
      started: attempts[index]?.started,
      attrs: { file, project, code, attempt: attempts[index]?.key, worker: attempts[index] && process.pid },
    });
  });
  if (result.testExecError) fileFailed(file, result.testExecError);
}

/** Hooks the module `jest-runner`. @param {NodeJS.Module} module */
function runner({ exports }) {
  const { prototype } = exports.default;
  const { runTests } = prototype;
  prototype.runTests = function (/** @type {unknown[]} */ ...args) {
    journal.plan({ files: /** @type {any[]} */ (args[0]).map(({ path }) => path) });
    this.on("test-file-failure", (/** @type {any[]} */ [{ path }, error]) => {
      journal.plan({ file: path });
      reportedFiles.add(path);
      fileFailed(path, error);
    });
    this.on("test-file-success", (/** @type {any[]} */ [{ path, context }, result]) => {
      reportedFiles.add(path);
      if (!context.config.testRunner.includes("jest-circus")) reportTests(result);
      else if (result.testResults.length === 0 && !result.testExecError) {
        journal.problem("no-tests", "Your test suite must contain at least one test.", { file: path });
      }
    });
    return runTests.apply(this, args);
  };
}

function start() {
  if (started) return;
  started = true;
  journal.started("jest", command("jest", OPTIONS));
  process.on("uncaughtExceptionMonitor", (error) => {
    // While a file runs, Jest has a handler, and blames the test.
    if (process.listenerCount("uncaughtException") === 0) journal.problem("crash", textOf([error]));
  });
  process.on("exit", () => isRunningFile() || journal.finished());
}

/** Hooks the module `@jest/core`, whose exports cannot be assigned. @param {NodeJS.Module} loaded */
function core(loaded) {
  const { runCLI } = loaded.exports;
  /** @type {(argv: any, projects: unknown) => Promise<unknown>} */
  async function value(argv, projects) {
    if (argv.listTests || argv.showConfig || argv.clearCache || argv.collectTests) return runCLI(argv, projects);
    start();
    if (task) argv = require("./trial.cjs").argumentsFor(argv);
    // An old Jest may take no sequencer, which would wait before the global set-up.
    if (task && !loaded.exports.createTestScheduler) awaitTurn();
    try {
      const outcome = await runCLI(
        argv.watch || argv.watchAll ? { ...argv, watch: false, watchAll: false } : argv,
        projects,
      );
      for (const result of outcome.results.testResults)
        if (!reportedFiles.has(result.testFilePath)) reportTests(result);
      return outcome;
    } catch (error) {
      journal.problem("global-error", textOf([error]));
      throw error;
    } finally {
      reveal();
    }
  }
  const properties = Object.getOwnPropertyDescriptors(loaded.exports);
  loaded.exports = Object.defineProperties({}, { ...properties, runCLI: { value, enumerable: true } });
}

/** Hooks the function that runs the tests before Jest 24, which has no `@jest/core`. @param {NodeJS.Module} loaded */
function cli(loaded) {
  const runJest = loaded.exports.default ?? loaded.exports;
  loaded.exports = (/** @type {any} */ { globalConfig, onComplete, ...rest }) => {
    if (globalConfig.listTests || globalConfig.watch || globalConfig.watchAll)
      return runJest({ globalConfig, onComplete, ...rest });
    start();
    return runJest({
      ...rest,
      globalConfig: task ? require("./trial.cjs").configFor(globalConfig) : globalConfig,
      onComplete(/** @type {any} */ results) {
        for (const result of results.testResults) reportTests(result);
        return onComplete(results);
      },
    });
  };
}

module.exports = { cli, core, reportTests, runner };
