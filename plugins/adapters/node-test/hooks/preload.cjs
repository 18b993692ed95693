// @ts-check
// Tells the processes of `node --test` from all others.

const { GLASSBOX_NODE_TEST, NODE_TEST_CONTEXT } = process.env;
const isChild = Boolean(NODE_TEST_CONTEXT) && GLASSBOX_NODE_TEST === String(process.ppid);
const isRunner = process.execArgv.includes("--test");
const isTestFile = /(?:[._-](?:test|spec)|\/test(?:-[^/]*)?)\.[cm]?[jt]s$/.test(process.argv[1] ?? "");
const isWatchOption = (/** @type {string} */ option) => option === "--watch" || option === "--watch-preserve-output";

if (isRunner && process.execArgv.includes("--watch")) {
  // Node has read its options by now, so the only way out of watch mode is to start anew.
  const options = process.execArgv.filter((option) => !isWatchOption(option));
  const once = require("node:child_process").spawnSync(process.execPath, [...options, ...process.argv.slice(1)], {
    stdio: "inherit",
  });
  process.exit(once.status ?? 1);
} else if (isRunner || isTestFile || isChild) {
  if (require("node:worker_threads").isMainThread) require("./tests.cjs").install(isRunner, isChild);
}
