// @ts-check
import { describe, exported } from "./vendor/sdk/js/glassbox.js";
import { readText, report, test } from "./vendor/sdk/js/reports.js";

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
  wants: ["run-files"],
});

export const reports = exported({
  recognize: (/** @type {string} */ name) => (name.toLowerCase().endsWith(".sum") ? 80 : 0),
  readReport: (/** @type {string} */ path) => report({ tests: tests(readText("run", path)) }),
});

// FAIL: tests/refund.sh
function tests(/** @type {string} */ text) {
  return [...text.matchAll(/^(X?PASS|X?FAIL|SKIP|UNSUPPORTED): (.*)/gm)].map(([line, word, name]) => {
    if (word === "FAIL" || word === "XPASS") return test(name, "failed", { message: line });
    return test(name, word === "PASS" || word === "XFAIL" ? "passed" : "skipped");
  });
}
