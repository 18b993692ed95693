// @ts-check
// Traces the failures of browsers that the recorder cannot join: Firefox, WebKit and remote ones.
// A trace that the user did not ask for never reaches their output folder or their reporters.
"use strict";

const { copyFileSync, mkdirSync } = require("node:fs");
const { join } = require("node:path");

const FOLDER = join(__dirname, "../../../playwright-traces");
const LEAN = { mode: "retain-on-failure", screenshots: false, sources: false };
const IS_FORCED = process.env.GLASSBOX_PLAYWRIGHT_TRACE === "1";

/** @param {string} attempt */
function pathOf(attempt) {
  mkdirSync(FOLDER, { recursive: true });
  return join(FOLDER, `${attempt}.zip`);
}

/**
 * Called before Playwright decides whether to trace an attempt.
 * @param {any} info its `TestInfo`
 * @param {string} attempt
 * @returns {boolean} whether its evidence comes from a trace
 */
function start(info, attempt) {
  const { browserName, defaultBrowserType, connectOptions } = info.project.use;
  const isRemote = connectOptions || process.env.PW_TEST_CONNECT_WS_ENDPOINT;
  if (!IS_FORCED && !isRemote && (browserName ?? defaultBrowserType ?? "chromium") === "chromium") return false;
  // Everything would be told twice.
  if (IS_FORCED) delete process.env.GLASSBOX_RECORDER;

  const tracing = info._tracing;
  const [startIfNeeded, stopIfNeeded, traceOptions] = ["startIfNeeded", "stopIfNeeded", "traceOptions"].map((name) =>
    tracing[name].bind(tracing),
  );
  tracing.startIfNeeded = async (/** @type {unknown} */ usersSetting) => {
    await startIfNeeded(usersSetting);
    if (traceOptions()) return;
    await startIfNeeded(LEAN);
    tracing.stopIfNeeded = async () => {
      const { push } = info.attachments;
      info.attachments.push = () => 0;
      info.outputPath = () => pathOf(attempt);
      try {
        await stopIfNeeded();
      } catch {
        // An error here would fail the test.
      } finally {
        delete info.outputPath;
        info.attachments.push = push;
      }
    };
  };
  return true;
}

/** @type {(info: any, attempt: string) => void} */
function keepUsersTrace(info, attempt) {
  const trace = info.attachments.findLast((/** @type {any} */ file) => file.name === "trace" && file.path);
  if (trace) copyFileSync(trace.path, pathOf(attempt));
}

module.exports = { keepUsersTrace, start };
