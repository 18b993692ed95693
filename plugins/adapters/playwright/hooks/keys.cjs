// @ts-check
// The names under which the main process and a worker report the same test and attempt.
"use strict";

/**
 * @param {number} mainPid a command may run Playwright twice
 * @param {string} testId
 * @param {number} retry
 */
module.exports = (mainPid, testId, retry) => ({ id: `${mainPid}-${testId}`, attempt: `${mainPid}-${testId}-${retry}` });
