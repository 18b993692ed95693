// @ts-check
// Records HTTP calls in the processes that run tests, and in no others.

const { isHidden, isLent } = require("../../../lib/journal/hooks/environment.cjs");
const variables = require("../../../lib/runner/hooks/variables.cjs");

const script = process.argv[1] ?? "";
/** Runners whose adapters, if they have one, do not announce their test processes. */
const TEST_PROCESS =
  /playwright\/lib\/(?:common\/process|worker\/workerProcessEntry)\.js$|\/(?:jasmine|cucumber-js)(?:\.js)?$/;

/** @param {number} worker */
function record(worker) {
  try {
    const recorder = require("./exchange.cjs").recorder(worker);
    require("./node-http.cjs").watch(recorder);
    require("./undici.cjs").watch(recorder);
    require("./inject.cjs").watch(recorder);
    require("./connections.cjs").watch(worker);
  } catch {
    // The tests run without the record.
  }
}

// Playwright for Python makes its calls from a Node driver, on behalf of the test's process.
if (process.argv[2] === "run-driver") record(process.ppid);
else if (TEST_PROCESS.test(script) || (isHidden() && !isLent)) record(process.pid);
else process.once("glassbox:test-process", () => record(process.pid));

// For scripts, for runners without an adapter, and for what fails before its first test.
process.on("exit", () => variables.report());
