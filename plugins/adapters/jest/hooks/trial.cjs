// @ts-check
// Makes Jest run a trial: the chosen tests, in one process, with nothing written to the project.
"use strict";

const { join } = require("node:path");
const { awaitTurn, files, inOrder, task, turn } = require("../../../lib/runner/hooks/task.cjs");

const INERT = join(__dirname, "inert.cjs");
/** They choose files by what has changed or failed, which the task has done. */
const CHOICES = ["onlyChanged", "changedSince", "lastCommit", "onlyFailures", "findRelatedTests", "shard"];

/** Until Jest has read its config. */
let hasSetUp = true;

/** A project's config lacks the global set-up of the root's. @param {NodeJS.Module} loaded */
function watchConfig({ exports }) {
  const { readConfigs } = exports;
  Reflect.set(exports, "readConfigs", async (/** @type {unknown[]} */ ...args) => {
    const configs = await readConfigs(...args);
    hasSetUp = Boolean(configs.globalConfig.globalSetup);
    return configs;
  });
}

/** Whether no code of the user's runs until jest-circus is set up. @param {any} config */
const startsNothing = ({ setupFiles, testEnvironment, testRunner }) =>
  setupFiles.length === 0 &&
  /\/jest-environment-(?:node|jsdom)\//.test(testEnvironment) &&
  testRunner.includes("/jest-circus/");

/** Jest asks for the order before its global set-up. Without one, a trial waits only in its first file. @type {(tests: any[]) => unknown[]} */
function order(tests) {
  if (hasSetUp || tests.some(({ context }) => context.config.globalSetup)) awaitTurn();
  turn.isPutOff = tests.every(({ context: { config } }) => startsNothing(config));
  return inOrder(tests, ({ path }) => path);
}

/** @param {object} argv */
function argumentsFor(argv) {
  const config = Object.values(require.cache).find((loaded) =>
    loaded?.filename?.endsWith("/jest-config/build/index.js"),
  );
  if (task?.waits && config?.exports.readConfigs.constructor.name === "AsyncFunction") watchConfig(config);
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
