// @ts-check
// Wraps the class `Mocha`: reports its runs, and the files that it cannot load. The reporter is not touched.
"use strict";

const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { command } = require("../../../lib/runner/hooks/command.cjs");
const { textOf } = require("../../../lib/runner/hooks/failure.cjs");
const { task } = require("../../../lib/runner/hooks/task.cjs");
const { follow, journal } = require("./tests.cjs");

/** Those that a single test needs too. */
const OPTIONS = ["--config", "--package", "--require", "-r", "--import", "--file", "--ui", "-u", "--timeout", "-t"];
const FLAGS = ["--exit", "--check-leaks", "--no-config", "--no-package", "--delay"];

const words = () => command("mocha", OPTIONS, FLAGS);

/** @type {(mocha: any, runner: any) => void} */
function watch(mocha, runner) {
  attempts.claim();
  journal.started("mocha", mocha.isWorker ? undefined : words());
  runner.once("end", () => journal.finished());
  // The workers of a parallel run report the tests.
  if (runner.isParallelMode?.()) return journal.plan({ files: mocha.files });
  journal.plan({ tests: runner.total, file: mocha.isWorker ? mocha.files[0] : undefined });
  follow(runner, mocha.constructor);
}

/** @param {any} Mocha */
function install(Mocha) {
  if (task) require("./trial.cjs").arrange(Mocha);
  const { prototype } = Mocha;
  const { loadFilesAsync, run } = prototype;
  prototype.loadFilesAsync = function (/** @type {unknown[]} */ ...args) {
    /** @type {string | undefined} */
    let file;
    this.suite.prependListener("pre-require", (/** @type {unknown} */ _, /** @type {string} */ path) => (file = path));
    attempts.claim();
    return loadFilesAsync.apply(this, args).catch((/** @type {unknown} */ error) => {
      journal.runner("mocha", this.isWorker ? undefined : words());
      journal.problem("load-error", textOf([error]), { file });
      throw error;
    });
  };
  prototype.run = function (/** @type {unknown[]} */ ...args) {
    const runner = run.apply(this, args);
    try {
      watch(this, runner);
    } catch (error) {
      journal.warning(`the Mocha hook failed: ${error}`);
    }
    return runner;
  };
}

module.exports = { install };
