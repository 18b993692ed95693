// @ts-check
// Picks out Playwright Test's main process and its workers.

const script = process.argv[1] ?? "";
const WORKER = /playwright\/lib\/(?:common\/process|worker\/workerProcessEntry)\.js$/;
const COMMAND_LINE = /(?:\/playwright|playwright\/(?:test\/)?cli\.js)$/;

if (script.includes("playwright") && require("node:worker_threads").isMainThread) {
  if (WORKER.test(script) && process.send) require("./worker.cjs");
  else if (COMMAND_LINE.test(script) && process.argv[2] === "test") require("./main.cjs");
}
