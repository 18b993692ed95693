// @ts-check
// Runs in `playwright test` before it reads its arguments: keeps it from waiting for a person, and makes room
// for the reporter beside one that the user has set in PW_TEST_REPORTER.
"use strict";

const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { share } = require("../../../lib/journal/hooks/environment.cjs");
const { command } = require("../../../lib/runner/hooks/command.cjs");
const journal = require("../../../lib/journal/hooks/journal.cjs").open("playwright");

const REPORTER = realpathSync(join(__dirname, "reporter.cjs"));

// Playwright finds it loaded, and so neither compiles it nor makes a second copy of the modules that it uses.
require.cache[REPORTER] = Object.assign(new Module(REPORTER), { exports: require("./reporter.cjs"), loaded: true });

// A broken configuration ends the run before any reporter is made.
const words = command("playwright", ["--config", "-c", "--timeout"]);
words?.splice(words.findIndex((word) => word.includes("playwright")) + 1, 0, "test");
journal.runner("playwright", words);

for (let at; (at = process.argv.findIndex((argument) => /^--ui(?:-host|-port)?(?:=|$)/.test(argument))) >= 0;) {
  process.argv.splice(at, ["--ui-host", "--ui-port"].includes(process.argv[at]) ? 2 : 1);
  journal.warning("Playwright's UI mode waits for a person, so the tests ran without it");
}

// It may also be ours, or that of a glassbox that runs this one.
const named = process.env.PW_TEST_REPORTER;
const usersReporter = named?.endsWith("/adapters/playwright/hooks/reporter.cjs") ? undefined : named;
if (usersReporter && /^[a-z]+$/.test(usersReporter)) {
  // The versions that take a built-in reporter's name here also have this option.
  process.argv.splice(3, 0, `--add-reporter=${REPORTER}`);
} else {
  share("PW_TEST_REPORTER", REPORTER);
  if (usersReporter) share("GLASSBOX_PW_TEST_REPORTER", usersReporter);
}
