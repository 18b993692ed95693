// @ts-check
// Starts what the trial's task asks for. Lines and calls are those of tests; a probe stands in servers too.

const { isHidden, isLent } = require("../../../lib/journal/hooks/environment.cjs");
const { whenLoaded } = require("../../../lib/runner/hooks/modules.cjs");
const { awaitTurn, onTurn, task } = require("../../../lib/runner/hooks/task.cjs");

/** Those that only start other processes, and load none of the user's code. */
const LAUNCHER = /\/(?:np[mx](?:-cli)?|pnp[mx]|yarn|vitest)(?:\.[cm]?js)?$/;

let hasStarted = false;

/** Code that was compiled before this has no coverage of its blocks. */
function start() {
  if (hasStarted || !task) return;
  hasStarted = true;
  // The debugger takes a while to start, for which there is time now.
  if (task.waits) quietly(() => (require("./inspector.cjs").bridge(), require("./scripts.cjs").onScript(() => {})));
  onTurn(() => quietly(() => task?.coverage && require("./coverage.cjs").start()));
  onTurn(() => quietly(() => task?.watches.length && require("./calls.cjs").start(task.watches)));
}

/** @param {() => unknown} work */
function quietly(work) {
  try {
    work();
  } catch {
    // The host says that nothing was seen.
  }
}

if (isHidden() && !isLent) start();
process.once("glassbox:test-process", start);
// Mocha loads the files of `--require`, and a test file of node:test what it tests, before either says that it runs tests.
whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, () => (start(), awaitTurn()));
if (process.env.NODE_TEST_CONTEXT || task?.tests.some(({ file }) => file === process.argv[1])) start();

if (!LAUNCHER.test(process.argv[1] ?? "") || !require("node:worker_threads").isMainThread) {
  if (task?.probe || task?.copyOf) require("../../../lib/journal/hooks/children.cjs").lendToAll();
  if (task?.probe) require("./probe.cjs").start(task.probe);
  if (task?.copyOf) require("./scripts.cjs").onScript((script) => script.load());
}
