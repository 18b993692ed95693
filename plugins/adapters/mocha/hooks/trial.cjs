// @ts-check
// Makes Mocha run a trial: the chosen tests, in one process, with no reporter.
"use strict";

const { isChosen, task } = require("../../../lib/runner/hooks/task.cjs");

/** Mocha runs no hook of a suite that has no tests left. @param {any} suite */
function choose(suite) {
  suite.tests = suite.tests.filter((/** @type {any} */ test) => isChosen(test.file, test.titlePath().join(" › ")));
  suite.bail(false).suites.forEach(choose);
}

/** @param {any} Mocha */
function arrange({ prototype, Runner }) {
  const { loadFilesAsync, parallelMode } = prototype;
  const { run } = Runner.prototype;
  prototype.reporter = function () {
    this._reporter = class {};
    return this;
  };
  prototype.parallelMode = function () {
    return parallelMode.call(this, false);
  };
  prototype.loadFilesAsync = function (/** @type {unknown[]} */ ...args) {
    // A file without tests may hold hooks for all.
    const unneeded = new Set(task?.tests.length ? task.otherFiles : []);
    this.files = this.files.filter((/** @type {string} */ file) => !unneeded.has(file));
    return loadFilesAsync.apply(this, args);
  };
  Runner.prototype.run = function (/** @type {unknown[]} */ ...args) {
    // With `--delay`, the tests are declared later.
    this.prependOnceListener("start", () => choose(this.suite));
    return run.apply(this, args);
  };
}

module.exports = { arrange };
