// @ts-check
// In Vitest's main process: turns watch mode off, and listens to what the reporters are told.
"use strict";

const { readdirSync, readFileSync, realpathSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { share } = require("../../../lib/journal/hooks/environment.cjs");
const { command } = require("../../../lib/runner/hooks/command.cjs");
const { appendOutput, describe, textOf } = require("../../../lib/runner/hooks/failure.cjs");
const trial = require("../../../lib/runner/hooks/task.cjs");
const { classOf, identify, journal } = require("./worker.cjs");

const TIMEOUT = /^(?:\w*Error: )?(?:Test|Hook) timed out in/;
const TIMEOUT_ADVICE = /\nIf this is a long-running .*/;
const WORKER_DIED = /Worker exited unexpectedly|Worker \S+ emitted error|Channel closed/;
/** Those that a single test needs too. */
const OPTIONS = ["--config", "-c", "--root", "-r", "--environment", "--mode", "--pool", "--testTimeout"];
const NOT_A_TEST_RUN = ["list", "bench", "init", "--help", "-h", "--version", "-v"];

/** By the id of the task. @type {Map<string, string>} */
const outputs = new Map();
/** @type {Set<string>} */
const reported = new Set();

/** With its diff, and its frames as Vitest has mapped them to the sources. @type {(error: any) => unknown} */
function readable(error) {
  if (typeof error?.message !== "string") return error;
  const diff = error.diff ? `\n\n${error.diff}` : "";
  const message = `${error.name ?? "Error"}: ${error.message.replace(TIMEOUT_ADVICE, "")}${diff}`;
  const frames =
    error.stacks?.map(
      (/** @type {any} */ { method, file, line, column }) =>
        `    at ${method || "<anonymous>"} (${file}:${line}:${column})`,
    ) ?? `${error.stack}`.split("\n").filter((line) => /^\s+at /.test(line));
  return {
    ...error,
    message: undefined,
    stack: [message, ...frames].join("\n"),
    cause: readable(error.cause),
    errors: error.errors?.map?.(readable),
  };
}

/** @param {any} task */
function reportTest(task) {
  const { state = task.mode, errors = [], retryCount, startTime, duration, hooks } = task.result ?? {};
  const output = outputs.get(task.id);
  outputs.delete(task.id);
  // A test that was cut off stays as its worker began it.
  if (state === "run" || state === "queued" || reported.has(task.id)) return;
  reported.add(task.id);
  const test = { ...identify(task, process.pid), started: startTime, duration };
  if (state !== "fail" && !(state === "pass" && retryCount > 0)) {
    return journal.test({ ...test, outcome: state === "pass" ? "passed" : "skipped" });
  }
  const { code, ...failure } = describe((retryCount > 0 ? errors.slice(-1) : errors).map(readable));
  const outcome = state === "pass" ? "flaky" : TIMEOUT.test(failure.message) ? "timed-out" : "failed";
  const phase = hooks?.beforeEach === "run" ? "setup" : hooks?.afterEach === "run" ? "teardown" : undefined;
  journal.test({ ...test, ...failure, outcome, attrs: { ...test.attrs, code, phase, output } });
}

/** @type {(task: any, file: any) => void} */
function reportTask(task, file) {
  if (!task.tasks) return reportTest(task);
  for (const child of task.tasks) reportTask(child, file);
  if (!task.result?.errors?.length) return;
  const text = textOf(task.result.errors.map(readable));
  const type = /No test (?:suite )?found in/.test(text)
    ? "no-tests"
    : file.tasks.length > 0
      ? "global-error"
      : "load-error";
  journal.problem(type, text, { file: file.filepath });
}

/** @type {(vitest: any, event: string, argument: any) => void} */
function observe(vitest, event, argument) {
  if (event === "onTestCaseResult") reportTest(argument.task);
  else if (event === "onTestRunStart")
    journal.plan({ files: argument.map((/** @type {any} */ spec) => spec.moduleId) });
  else if (event === "onTestModuleCollected") {
    journal.plan({ file: argument.moduleId, tests: [...argument.children.allTests()].length });
  } else if (event === "onUserConsoleLog" && !reported.has(argument.taskId)) {
    outputs.set(argument.taskId, appendOutput(outputs.get(argument.taskId), argument.content));
  } else if (event === "onFinished" || event === "onTestRunEnd") {
    for (const file of vitest.state.getFiles()) if (!reported.has(file.id)) reportTask(file, file);
    for (const file of vitest.state.getFiles()) reported.add(file.id);
    const texts = vitest.state.getUnhandledErrors().map((/** @type {any} */ error) => textOf([readable(error)]));
    for (const text of texts) {
      if (!reported.has(text)) journal.problem(WORKER_DIED.test(text) ? "crash" : "global-error", text);
      reported.add(text);
    }
  }
}

/** @param {any} prototype */
function hook(prototype) {
  const { report, start } = prototype;
  prototype.start = async function (/** @type {unknown[]} */ ...args) {
    this.config.watch = false;
    try {
      if (trial.task) args[0] = require("./trial.cjs").arrange(this, args[0]);
      return await start.apply(this, args);
    } catch (/** @type {any} */ error) {
      if (error?.code !== "VITEST_FILES_NOT_FOUND") journal.problem("global-error", textOf([error]));
      throw error;
    }
  };
  prototype.report = function (/** @type {string} */ event, /** @type {unknown[]} */ ...args) {
    try {
      observe(this, event, args[0]);
    } catch (error) {
      journal.warning(`the Vitest hook failed at ${event}: ${error}`);
    }
    return report.call(this, event, ...args);
  };
  journal.started("vitest", command("vitest", OPTIONS, ["--globals", "--dom"])?.concat("--run"));
  process.on("exit", () => journal.finished());
}

/** Vitest exports neither class, so they are looked up in its bundle. @param {string} script */
function install(script) {
  if (NOT_A_TEST_RUN.includes(process.argv[2])) return;
  const dist = join(realpathSync(script).replace(/(?:vitest\.mjs|dist\/cli\.js)$/, ""), "dist");
  const chunks = readdirSync(join(dist, "chunks")).filter((name) => name.endsWith(".js"));
  /** @type {(prefix: string, declaration: RegExp) => string | undefined} */
  const find = (prefix, declaration) =>
    [
      ...chunks.filter((name) => name.startsWith(prefix)).map((name) => join(dist, "chunks", name)),
      join(dist, "runners.js"),
    ]
      .filter((file) => declaration.test(readIfThere(file)))
      .map((file) => pathToFileURL(file).href)[0];
  const [core, runner] = [find("cli-api.", /^class Vitest /m), find("", /^class (?:Vitest)?TestRunner /m)];
  if (!core) return;
  if (runner) share("GLASSBOX_VITEST", JSON.stringify({ runner, main: process.pid }));
  import(core)
    .then((chunk) => classOf(chunk, "Vitest"))
    .then(hook)
    .catch(() => {});
}

/** @param {string} file */
function readIfThere(file) {
  try {
    return readFileSync(file, "latin1");
  } catch {
    return "";
  }
}

module.exports = { install };
