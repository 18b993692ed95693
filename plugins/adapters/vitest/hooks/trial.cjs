// @ts-check
// Makes Vitest run a trial: the chosen files, one at a time, with nothing written to the project.
"use strict";

const { awaitTurn, files, inOrder, task } = require("../../../lib/runner/hooks/task.cjs");

const projects = new Set(task?.tests.map(({ file, project }) => `${file}\n${project}`));

/** @param {any} config */
function spare(config) {
  Object.assign(config, { bail: 0, fileParallelism: false, maxWorkers: 1, update: false });
  config.coverage.enabled = false;
  config.snapshotOptions.updateSnapshot = "none";
  if (config.typecheck) config.typecheck.enabled = false;
}

/** Whether code of the user's may run before a worker's hook can wait. @param {any} config */
const runsEarly = ({ browser, environment, experimental, globalSetup, pool }) =>
  globalSetup?.length ||
  browser?.enabled ||
  experimental?.viteModuleRunner === false ||
  !["forks", "threads"].includes(pool) ||
  !["node", "jsdom", "happy-dom"].includes(environment);

class Sequencer {
  /** A file may belong to several projects, and so runs only in those that are chosen. @param {any[]} specifications */
  sort(specifications) {
    const isChosen = (/** @type {any} */ { moduleId, project }) => projects.has(`${moduleId}\n${project.name}`);
    return inOrder(files.length > 0 ? specifications.filter(isChosen) : specifications, ({ moduleId }) => moduleId);
  }
}

/** Returns the filters to start with. @type {(vitest: any, filters: unknown) => unknown} */
function arrange(vitest, filters) {
  if ([vitest, ...vitest.projects].some(({ config }) => runsEarly(config))) awaitTurn();
  vitest.reporters = [];
  // Vitest 5 has the cache write itself, and earlier versions its results.
  Object.assign(vitest.cache.results ?? vitest.cache, { async writeToCache() {}, async _update() {} });
  for (const { config } of [vitest, ...vitest.projects]) spare(config);
  vitest.snapshot.options.updateSnapshot = "none";
  if (files.length === 0) return filters;
  Object.assign(vitest.config, { changed: false, related: undefined, shard: undefined });
  vitest.config.sequence.sequencer = Sequencer;
  return files;
}

module.exports = { arrange };
