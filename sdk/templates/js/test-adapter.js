// @ts-check
import { describe, exported } from "./vendor/sdk/js/glassbox.js";
import * as reports from "./vendor/sdk/js/reports.js";

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
  wants: ["run-files"],
});

export const adapter = exported({
  detect: (/** @type {reports.Command} */ command) => (command.line.includes("make check") ? 80 : 0),
  // Called only with the grant "launch", to set variables and write hooks.
  prepare: () => ({ env: [], files: [], collect: [], attrs: [] }),
  parse: () => reports.report({ tests: tests(reports.readText("run", "stdout")) }),
});

// FAIL: tests/refund.sh
function tests(/** @type {string} */ text) {
  return [...text.matchAll(/^(X?PASS|X?FAIL|SKIP|UNSUPPORTED): (.*)/gm)].map(([line, word, name]) => {
    if (word === "FAIL" || word === "XPASS") return reports.test(name, "failed", { message: line });
    return reports.test(name, word === "PASS" || word === "XFAIL" ? "passed" : "skipped");
  });
}
