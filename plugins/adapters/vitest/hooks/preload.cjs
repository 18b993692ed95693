// @ts-check
// Tells Vitest's main process and its workers from all other processes.

const { GLASSBOX_VITEST } = process.env;
const script = process.argv[1] ?? "";

if (/\/vitest(?:\.mjs|\/dist\/cli\.js)?$/.test(script) && require("node:worker_threads").isMainThread) {
  require("./main.cjs").install(script);
} else if (GLASSBOX_VITEST) {
  const vitest = JSON.parse(GLASSBOX_VITEST);
  const isWorker = vitest.main === process.pid || /\/(?:vitest|tinypool)\/dist\//.test(script);
  // The pools that run tests in a VM context copy `process.env` before the worker's hook gets in.
  if (isWorker) require("../../../lib/journal/hooks/environment.cjs").hide();
  const { task } = require("../../../lib/runner/hooks/task.cjs");
  if (isWorker && task?.waits) require("./worker.cjs").awaitTurnLater();
  if (isWorker && task) require("./worker.cjs").hookInContexts(vitest);
  require("./worker.cjs").install(vitest);
}
