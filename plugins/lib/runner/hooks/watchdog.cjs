// @ts-check
// Notes where a test is once it has run for a while, so that one which never ends has a stack. A loop that blocks the
// process lets no timer run, so a thread has the inspector interrupt it. No port is opened and no debugger enabled.
"use strict";

const { Worker, isMainThread } = require("node:worker_threads");
const { describe } = require("./failure.cjs");

const INTERVAL_MS = 1000;
const SAMPLE = "glassbox.sample";
const THREAD = `
  const { workerData: attempt } = require("node:worker_threads");
  let seen = 0;
  setInterval(() => {
    if (seen !== 0 && seen === Atomics.load(attempt, 0)) {
      const session = new (require("node:inspector").Session)();
      session.connectToMainThread();
      session.post("Runtime.evaluate", { expression: "process[Symbol.for('${SAMPLE}')]() //# sourceURL=node:internal/preload/sample", silent: true });
      session.disconnect();
    }
    seen = Atomics.load(attempt, 0);
  }, ${INTERVAL_MS});
  //# sourceURL=node:internal/preload/watchdog`;

/** @typedef {{ journal: ReturnType<typeof import("../../journal/hooks/journal.cjs").open>, Error?: ErrorConstructor }} Runner */

/** The number of the attempt that began last, or 0 while none runs. */
const shared = new Int32Array(new SharedArrayBuffer(4));
let count = 0;
/** @type {Runner & { attempt: string } | undefined} */
let watched;

function sample() {
  if (!watched) return;
  // The `Error` of a test's own realm maps its frames to the sources.
  const { journal, attempt, Error: OwnError = Error } = watched;
  const { stack, location, code } = describe([new OwnError("sample")]);
  journal.sample({ stack, location, attrs: { attempt, code } });
}

function start() {
  Object.defineProperty(process, Symbol.for(SAMPLE), { value: sample });
  new Worker(THREAD, { eval: true, workerData: shared, env: {}, execArgv: [] }).on("error", () => {}).unref();
}

/** @type {(attempt: string, runner: Runner) => void} */
function begin(attempt, runner) {
  watched = { ...runner, attempt };
  Atomics.store(shared, 0, ++count);
  if (count === 1 && isMainThread) start();
}

/** @param {string} attempt */
function end(attempt) {
  if (watched?.attempt !== attempt) return;
  watched = undefined;
  Atomics.store(shared, 0, 0);
}

module.exports = { begin, end };
