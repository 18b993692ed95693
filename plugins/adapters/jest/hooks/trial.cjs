// @ts-check
// Makes Jest run a trial: the chosen tests, in one process, with nothing written to the project.
"use strict";

const { join } = require("node:path");
const { awaitTurn, files, inOrder } = require("../../../lib/runner/hooks/task.cjs");

const INERT = join(__dirname, "inert.cjs");
/** They choose files by what has changed or failed, which the task has done. */
const CHOICES = ["onlyChanged", "changedSince", "lastCommit", "onlyFailures", "findRelatedTests", "shard"];

/** Jest asks for the order before its global set-up. Without one, a trial waits only in its first file. @type {(tests: any[], hasSetUp: boolean) => unknown[]} */
function order(tests, hasSetUp) {
  if (hasSetUp || tests.some(({ context }) => context.config.globalSetup)) awaitTurn();
  return inOrder(tests, ({ path }) => path);
}

/** @param {object} argv */
function argumentsFor(argv) {
  Object.defineProperty(process, Symbol.for("glassbox.order"), { value: order, configurable: true });
  const unset = [...(files.length > 0 ? CHOICES : ["onlyFailures", "shard"]), "outputFile", "maxWorkers"];
  return {
    ...Object.fromEntries(Object.entries(argv).filter(([name]) => !unset.includes(name))),
    ...(files.length > 0 && { _: files, runTestsByPath: true, testPathPattern: [], testPathPatterns: [] }),
    runInBand: true,
    bail: 0,
    ci: true,
    coverage: false,
    collectCoverage: false,
    json: false,
    notify: false,
    updateSnapshot: false,
    forceExit: true,
    reporters: [INERT],
    testResultsProcessor: INERT,
    testSequencer: INERT,
  };
}

/** The same for a Jest before 24, whose arguments have been read by now. @param {any} config */
function configFor(config) {
  if (config.globalSetup) awaitTurn();
  return {
    ...config,
    ...(files.length > 0 && { nonFlagArgs: files, runTestsByPath: true, onlyChanged: false, findRelatedTests: false }),
    maxWorkers: 1,
    bail: false,
    collectCoverage: false,
    json: false,
    notify: false,
    updateSnapshot: "none",
    reporters: [[INERT, {}]],
    testResultsProcessor: undefined,
  };
}

module.exports = { argumentsFor, configFor };
