// @ts-check
// Tells the processes of `node --test` from all others.

const { GLASSBOX_NODE_TEST, NODE_OPTIONS, NODE_TEST_CONTEXT } = process.env;
const script = process.argv[1] ?? "";
const isTestFile =
  /(?:[._-](?:test|spec)|\/test(?:-[^/]*)?)\.[cm]?[jt]s$/.test(script) ||
  require("../../../lib/runner/hooks/task.cjs").files.includes(script);
// A script that calls `run` of `node:test` is a runner too, and has not said so.
const isChild = Boolean(NODE_TEST_CONTEXT) && (GLASSBOX_NODE_TEST === String(process.ppid) || isTestFile);
const isWatchOption = (/** @type {string} */ option) => /^--watch(?:-preserve-output|-kill-signal=.*)?$/.test(option);

/** Node takes its options from three places, with `=` or a space before a value, and `_` for `-`. */
function options() {
  const given = `${process.execArgv.join(" ")} ${NODE_OPTIONS ?? ""}`.replaceAll("_", "-");
  const flag = /--(?:experimental-)?(?:default-config-file|config-file(?:[= ]([^-]\S*))?)/.exec(
    process.execArgv.join(" "),
  );
  if (!flag) return given;
  const config = JSON.parse(require("node:fs").readFileSync(flag[1] ?? "node.config.json", "utf8"));
  const settings = { ...config.nodeOptions, ...config.testRunner, ...config.test };
  return [given, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)].join(" ");
}

const all = options();
const isRunner = !isChild && /(?:^| )--test(?:=true)?(?: |$)/.test(all);

if (isRunner && process.execArgv.includes("--watch")) {
  // Node has read its options by now, so the only way out of watch mode is to start anew.
  const others = process.execArgv.filter((option) => !isWatchOption(option));
  const once = require("node:child_process").spawnSync(process.execPath, [...others, ...process.argv.slice(1)], {
    stdio: "inherit",
  });
  process.exit(once.status ?? 1);
} else if ((isRunner || isTestFile || isChild) && require("node:worker_threads").isMainThread) {
  require("./tests.cjs").install(isRunner && !/-test-isolation[= ]none\b/.test(all), isChild);
}
