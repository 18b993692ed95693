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

class Sequencer {
  /** A file may belong to several projects, and so runs only in those that are chosen. @param {any[]} specifications */
  sort(specifications) {
    const isChosen = (/** @type {any} */ { moduleId, project }) => projects.has(`${moduleId}\n${project.name}`);
    return inOrder(files.length > 0 ? specifications.filter(isChosen) : specifications, ({ moduleId }) => moduleId);
  }
}

/** Returns the filters to start with. @type {(vitest: any, filters: unknown) => unknown} */
function arrange(vitest, filters) {
  // Otherwise its worker waits.
  if ([vitest, ...vitest.projects].some(({ config }) => config.globalSetup?.length || config.browser?.enabled))
    awaitTurn();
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
