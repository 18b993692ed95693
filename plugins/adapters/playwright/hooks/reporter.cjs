// @ts-check
// A Playwright reporter that prints nothing, and writes tests, actions and errors to the journal.
"use strict";

const { relative, resolve } = require("node:path");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const { appendOutput, describe, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const { Actions } = require("./actions.cjs");
const keys = require("./keys.cjs");

const journal = open("playwright");
/** @type {Record<string, string>} */
const OUTCOMES = { timedOut: "timed-out", interrupted: "interrupted", skipped: "skipped" };

/** The parameters are the objects of Playwright's reporter interface. */
class JournalReporter {
  /** @type {Map<unknown, InstanceType<typeof Actions>>} */
  actions = new Map();
  /** @type {any[]} */
  tests = [];
  /** @type {any} */
  config;
  hasProblem = false;

  /** @param {any} config @param {any} suite */
  onBegin(config, suite) {
    this.config = config;
    this.tests = process.argv.includes("--list") ? [] : suite.allTests();
    journal.started("playwright");
    journal.plan({ tests: this.tests.length });
  }

  /** @param {any} test @param {any} result */
  onTestBegin(test, result) {
    this.actions.set(result, new Actions(journal, keys(process.pid, test.id, result.retry).attempt));
  }

  /** @param {any} _ @param {any} result @param {any} step */
  onStepBegin(_, result, step) {
    this.actions.get(result)?.begin(step);
  }

  /** @param {any} _ @param {any} result @param {any} step */
  onStepEnd(_, result, step) {
    this.actions.get(result)?.end(step);
  }

  /** @param {any} test @param {any} result */
  onTestEnd(test, result) {
    const outcome = outcomeOf(test, result);
    const hasFailed = outcome !== "passed" && outcome !== "skipped";
    const { message, stack, location, ...attrs } = hasFailed
      ? failureOf(test, result, this.actions.get(result))
      : NO_FAILURE;
    this.actions.delete(result);
    // Playwright's own duration leaves out the worker's fixtures, during which the backend is already at work.
    const started = result.startTime.getTime();
    this.write(test, result.retry, { outcome, started, duration: now() - started, message, stack, location }, attrs);
  }

  /** @param {any} test @param {number} retry @param {any} fields @param {object} [attrs] */
  write(test, retry, fields, attrs) {
    const { id, attempt } = keys(process.pid, test.id, retry);
    const [, project, , ...titles] = test.titlePath();
    const hasProjects = this.config.projects.length > 1;
    const selector = fields.message && [...this.select(test), ...(hasProjects ? [`--project=${project}`] : [])];
    journal.test({
      ...fields,
      id,
      name: titles.filter(Boolean).join(" › "),
      location: fields.location ?? test.location,
      attrs: { ...attrs, attempt, file: test.location.file, project: hasProjects && project, selector },
    });
  }

  /** Its line, and its title too if a loop declares several tests there. @param {any} test */
  select({ title, location: { file, line }, parent }) {
    const isNeighbour = (/** @type {any} */ other) => other.title !== title && other.location.line === line;
    const place = `${relative(process.cwd(), file).replace(/[[\]()+$]/g, "\\$&")}:${line}`;
    if (!parent.tests.some(isNeighbour)) return [place];
    return [place, "-g", `${title.replace(/[\\^$*+?.()|[\]{}]/g, "\\$&")}( @|$)`];
  }

  /** @param {any} error */
  onError(error) {
    const text = textOf([readable(error)]);
    const file = error.location?.file;
    if (text.includes("No tests found")) {
      // It also follows an error in the only test file.
      if (!this.hasProblem) journal.problem("no-tests", text);
    } else {
      const isGlobal = [this.config.globalSetup].flat().some((setup) => setup && error.stack?.includes(setup));
      const isLoading = this.tests.length === 0 && file && !isGlobal && !text.includes("config.webServer");
      journal.problem(isLoading ? "load-error" : "global-error", text, { file });
    }
    this.hasProblem = true;
  }

  /** @param {any} result */
  onEnd(result) {
    // What an interruption kept from running is counted against the plan.
    const neverRun = result.status === "interrupted" ? [] : this.tests.filter((test) => test.results.length === 0);
    for (const test of neverRun) this.write(test, 0, { outcome: "skipped" });
    const wasInTest = this.tests.some((test) => test.results.at(-1)?.status === "interrupted");
    if (result.status === "interrupted" && !wasInTest) {
      const when =
        this.tests.length === 0
          ? "before its first test, in global setup or waiting for a web server"
          : "between tests";
      journal.problem("global-error", `Playwright was interrupted ${when}`);
    }
    journal.finished();
  }
}

const NO_FAILURE = { message: undefined, stack: undefined, location: undefined };

/** @type {(test: any, result: any) => string} */
function outcomeOf(test, result) {
  return result.status === test.expectedStatus && result.status !== "skipped"
    ? "passed"
    : (OUTCOMES[result.status] ?? "failed");
}

/** Something thrown that is no error comes as `value`. @param {any} error */
const readable = (error) => (error.message || error.stack ? error : { message: `thrown: ${error.value}` });

/** After a timeout Playwright closes the browser, and may blame it, with all that it printed. @param {any} error */
const withoutBrowserLogs = (error) =>
  /Test timeout of \d+ms exceeded\.\nBrowser logs:/.test(error.message)
    ? { ...error, message: error.message.replace(/\nBrowser logs:.*?(?=\nCall log:|$)/s, "") }
    : error;

/** @type {(test: any, result: any, actions?: InstanceType<typeof Actions>) => any} */
function failureOf(test, result, actions) {
  const errors = result.errors.map(readable).map(withoutBrowserLogs);
  if (result.status === "passed") errors.push({ message: "Expected to fail, but passed." });
  // A test that runs out of time inside an action is often reported without that action.
  const cutShort = result.status === "failed" ? undefined : actions?.cutShort();
  if (cutShort && !errors.some((/** @type {any} */ error) => error.message?.includes("Call log:")))
    errors.push(cutShort.error);
  /** @param {string} title */
  const failedIn = (title) =>
    result.steps.some((/** @type {any} */ step) => step.title === title && step.error?.message === errors[0]?.message);
  return {
    ...describe(errors, cutShort?.location ?? result.errors[0]?.location ?? test.location),
    phase: errors.length > 0 && ((failedIn("Before Hooks") && "setup") || (failedIn("After Hooks") && "teardown")),
    output: [...result.stdout, ...result.stderr].map(String).reduce(appendOutput, "") || undefined,
  };
}

/** The reporter that the user had named in PW_TEST_REPORTER, or one that does nothing. @param {unknown} options */
function usersReporter(options) {
  const path = process.env.GLASSBOX_PW_TEST_REPORTER;
  if (!path) return { printsToStdio: () => false };
  const exported = require(resolve(/** @type {any} */ (options).configDir, path));
  return new (exported.default ?? exported)(options);
}

/** Playwright sees the user's reporter, with its answers and its errors. The journal's listens in, and never throws. */
module.exports = function Reporter(/** @type {unknown} */ options) {
  const reporter = usersReporter(options);
  const listener = /** @type {any} */ (new JournalReporter());
  for (const name of ["onBegin", "onTestBegin", "onStepBegin", "onStepEnd", "onTestEnd", "onError", "onEnd"]) {
    const own = reporter[name];
    reporter[name] = (/** @type {unknown[]} */ ...values) => {
      try {
        listener[name](...values);
      } catch (error) {
        journal.warning(`the Playwright reporter failed in ${name}, so its results may be incomplete: ${error}`);
      }
      return own?.apply(reporter, values);
    };
  }
  return reporter;
};
