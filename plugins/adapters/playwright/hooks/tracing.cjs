// @ts-check
// Traces the failures of browsers that the recorder cannot join: Firefox, WebKit and remote ones.
// A trace that the user did not ask for never reaches their output folder or their reporters.
"use strict";

const { copyFileSync, mkdirSync, readdirSync } = require("node:fs");
const { join } = require("node:path");
const journal = require("../../../lib/journal/hooks/journal.cjs").open("playwright");

const FAILED = "playwright-traces";
const PASSED = "playwright-traces-passed";
/** The traces of this many passing attempts are kept, to show what also occurs where all is well. */
const MAX_PASSED = 5;
/** Playwright hands it on to a context's `tracing.start`, which so tells our call from the test's own. */
const OURS = Symbol("glassbox");
const LEAN = { screenshots: false, sources: false, [OURS]: true };
const IS_FORCED = process.env.GLASSBOX_PLAYWRIGHT_TRACE === "1";

/** The running attempt. @type {{ info: any, attempt: string, isTraced: boolean, isDisplaced: boolean } | undefined} */
let running;
/** Playwright's library. @type {any} */
let library;
/** @type {WeakSet<object>} */
const yielding = new WeakSet();

/** @param {string} name */
function folder(name) {
  const path = join(__dirname, "../../..", name);
  mkdirSync(path, { recursive: true });
  return path;
}

/** @param {any} info */
const hasFailed = (info) => info.status !== info.expectedStatus && info.status !== "skipped";

/** @type {(info: any, attempt: string) => string} */
const pathOf = (info, attempt) => join(folder(hasFailed(info) ? FAILED : PASSED), `${attempt}.zip`);

function wantsPassed() {
  try {
    return readdirSync(folder(PASSED)).length < MAX_PASSED;
  } catch {
    return false;
  }
}

/** @param {any} context */
const isOutOfReach = (context) => (context.browser()?.browserType().name() ?? "chromium") !== "chromium";

/**
 * Called before Playwright decides whether to trace an attempt.
 * @param {any} info its `TestInfo`
 * @param {string} attempt
 */
function start(info, attempt) {
  running = { info, attempt, isTraced: false, isDisplaced: false };
  // Everything would be told twice.
  if (IS_FORCED) delete process.env.GLASSBOX_RECORDER;
  library ??= watchContexts();

  const { browserName, defaultBrowserType, connectOptions } = info.project.use;
  const isRemote = connectOptions || process.env.PW_TEST_CONNECT_WS_ENDPOINT;
  const isNamed = (browserName ?? defaultBrowserType ?? "chromium") !== "chromium";
  if (!IS_FORCED && !isRemote && !isNamed && !library?._allContexts().some(isOutOfReach)) return;

  const tracing = info._tracing;
  tracing.startIfNeeded = async (/** @type {unknown} */ usersSetting) => {
    delete tracing.startIfNeeded;
    await tracing.startIfNeeded(usersSetting);
    await trace();
  };
}

/** A file may choose its browser with `test.use`, and a fixture may launch any: only the context shows which it is. */
function watchContexts() {
  const found = Object.values(require.cache).find((entry) => entry?.id.endsWith("/playwright-core/index.js"))?.exports;
  // This listener comes before the one in which Playwright starts a context's trace.
  found?._instrumentation.addListener({
    async runAfterCreateBrowserContext(/** @type {any} */ context) {
      try {
        if (isOutOfReach(context)) await trace();
        if (running?.info._tracing.traceOptions()?.[OURS]) yieldToTheTest(context.tracing);
      } catch (error) {
        journal.warning(`a browser could not be traced, so its evidence is missing: ${error}`);
      }
    },
  });
  return found;
}

/** Has the running attempt traced from here on, unless the user's own setting does that. */
async function trace() {
  const test = running;
  if (!test || test.isTraced) return;
  test.isTraced = true;
  const { info, attempt } = test;
  const tracing = info._tracing;
  if (tracing.traceOptions()) return;

  const stopIfNeeded = tracing.stopIfNeeded.bind(tracing);
  tracing.stopIfNeeded = async () => {
    const { push } = info.attachments;
    info.attachments.push = () => 0;
    info.outputPath = () => pathOf(info, attempt);
    try {
      // A skipped test would take the place of one that passed.
      if (info.status === "skipped") tracing.traceOptions().mode = "retain-on-failure";
      if (test.isDisplaced && hasFailed(info)) {
        journal.warning("a failed test starts its own trace, so its browser evidence is missing; digest that trace");
      }
      await stopIfNeeded();
    } catch {
      // An error here would fail the test.
    } finally {
      delete info.outputPath;
      info.attachments.push = push;
    }
  };
  await tracing.startIfNeeded({ ...LEAN, mode: wantsPassed() ? "on" : "retain-on-failure" });
}

/** A context has one trace at a time, and a test that starts its own would fail on finding ours. @param {any} tracing */
function yieldToTheTest(tracing) {
  if (yielding.has(tracing)) return;
  yielding.add(tracing);
  const [start, stop] = [tracing.start.bind(tracing), tracing.stop.bind(tracing)];
  let hasYielded = false;

  async function giveUp() {
    if (running) running.isDisplaced = true;
    if (hasYielded) return;
    hasYielded = true;
    // While this mark is set, the runner cuts the trace into a chunk for each test.
    const mark = Object.getOwnPropertySymbols(tracing).find((symbol) => symbol.description === "kTracingStarted");
    if (mark) Object.defineProperty(tracing, mark, { get: () => false, set() {} });
    await tracing._wrapApiCall(() => stop(), { internal: true }).catch(() => {});
  }

  tracing.start = async (/** @type {any} */ options) => {
    if (!options?.[OURS] || hasYielded) await giveUp();
    if (!options?.[OURS] || !hasYielded) return start(options);
  };
  tracing.stop = async (/** @type {unknown} */ options) => {
    await giveUp();
    return stop(options);
  };
}

/** Copies the trace that the user's own setting made. */
function end() {
  const test = running;
  running = undefined;
  if (!test?.isTraced || !(hasFailed(test.info) || wantsPassed())) return;
  const file = test.info.attachments.findLast((/** @type {any} */ { name, path }) => name === "trace" && path);
  if (file) copyFileSync(file.path, pathOf(test.info, test.attempt));
}

module.exports = { end, start };
