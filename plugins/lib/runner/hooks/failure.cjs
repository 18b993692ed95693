// @ts-check
// Turns what a test threw into the message, stack and location of docs/evidence.md.
"use strict";

const { readFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { inspect, stripVTControlCharacters } = require("node:util");

const MAX_CAUSES = 8;
const MAX_ERRORS = 5;
const MAX_FIELDS = 6;
const MAX_FIELD_CHARS = 200;
const MAX_CODE_CHARS = 300;
const MAX_OUTPUT_CHARS = 32 * 1024;
const FRAME = /^\s+at (?:.*:\d+:\d+\)?|.*\((?:<anonymous>|native|index \d+)\)|<anonymous>)(?: \{)?$/;
/** supertest joins the stack of its call and that of its check with dashes. */
const STACK_JOINT = /(\n\s+at .*)\n-+(?=\n\s+at )/g;
/** Jest then has the stack of what was thrown in its message, with paths from its root and the code around it. */
const NOT_TO_THROW = /^(?:Error: )?expect\(\w+\)(?:\.\w+)?\.not\.toThrow/;
const CODE_FRAME = /^\s*>?\s*\d* \|/;
const RELATIVE = /(\(|at )(?=[\w.][^ :()]*:\d+:\d+\)?$)/;
const PLACE = /(?:\(|at (?:async )?)((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/;
/** A test checks that this agrees with `stack::is_library` of the SDK. */
const LIBRARY = /\/node_modules\//;
/** Frames of the runtime, of runners and of these hooks, which say nothing about the test. */
const MACHINERY =
  /[( ]node:|\((?:<anonymous>|native|index \d+)\)$|node_modules\/(?:@?jest|@?vitest|mocha\/|expect\/|tiny|p-limit)/;
/** Properties that repeat an error's text, or that a runtime or a runner has put on it. */
const IDLE_FIELD = /^(?:name|message|stack|cause|(?:name|stack)Str|diff|snippet|frame|codeFrame|VITEST_.*)$/;
/** Other numbers are mostly offsets and sizes, which would make failures of one cause look different. */
const TELLING_NUMBER = /(?:status|code|id)$/i;
/** Vitest passes an error's methods on as text. */
const METHOD = /^Function<.*>$/;

/** @typedef {{ file: string, line: number, column: number }} Location */

/** @param {any} error */
function split(error) {
  const texts = [error?.stack, error?.message].map((text) => (typeof text === "string" ? text : ""));
  const [stack, message] = texts.map((text) => stripVTControlCharacters(text));
  if (!stack && !message) return { head: `thrown: ${inspect(error)}`, frames: [] };
  const lines = (stack || message).trimEnd().replace(STACK_JOINT, "$1").split("\n");
  const firstFrame = lines.map((line) => FRAME.test(line)).lastIndexOf(false) + 1;
  let head = lines.slice(0, firstFrame).join("\n");
  // A message that was changed after the throw is missing from the stack.
  if (stack && !stack.includes(message.trim())) head = error.name ? `${error.name}: ${message}` : message;
  let frames = lines.slice(firstFrame);
  if (NOT_TO_THROW.test(head)) {
    const told = head.split("\n").filter((line) => !CODE_FRAME.test(line));
    const inner = told.filter((line) => FRAME.test(line));
    head = told.filter((line) => !inner.includes(line)).join("\n");
    frames = [
      ...inner.map((frame) => frame.replace(/^\s+/, "    ").replace(RELATIVE, `$1${process.cwd()}/`)),
      ...frames,
    ];
  }
  frames = frames.filter((frame) => !MACHINERY.test(frame));
  return { head: head.trim(), frames };
}

/**
 * The error's own strings and numbers that its message lacks, such as a database's `detail`, as a line if there are any.
 * @type {(error: any, head: string) => string[]}
 */
function fields(error, head) {
  const properties = typeof error?.stack === "string" ? Object.getOwnPropertyDescriptors(error) : {};
  const code = properties.code?.value;
  const isRunners = ["actual", "expected", "matcherResult"].some((name) => name in properties);
  if (isRunners || (typeof code === "string" && /^ERR_(?:MOCHA|TEST)_/.test(code))) return [];
  /** @type {(name: string, value: unknown) => boolean} */
  const isNews = (name, value) =>
    (typeof value === "string" || (typeof value === "number" && TELLING_NUMBER.test(name))) &&
    `${value}`.length <= MAX_FIELD_CHARS &&
    !METHOD.test(`${value}`) &&
    !head.includes(`${value}`);
  const told = Object.entries(properties)
    .filter(([name, { enumerable, value }]) => enumerable && !IDLE_FIELD.test(name) && isNews(name, value))
    .slice(0, MAX_FIELDS)
    .map(([name, { value }]) => `${name}: ${JSON.stringify(value)}`);
  return told.length > 0 ? [`  { ${told.join(", ")} }`] : [];
}

/** @type {(error: any, seen: Set<unknown>, fieldsOf: typeof fields) => string[]} */
function causes(error, seen, fieldsOf) {
  const inner = [error?.cause, ...(Array.isArray(error?.errors) ? error.errors : [])];
  return inner.flatMap((cause) => {
    if (cause === undefined || cause === null || seen.has(cause) || seen.size > MAX_CAUSES) return [];
    const { head, frames } = typeof cause === "string" ? { head: cause, frames: [] } : split(cause);
    return [`Caused by: ${head}`, ...frames, ...fieldsOf(cause, head), ...causes(cause, seen.add(cause), fieldsOf)];
  });
}

/** The first frame of the user's own code. @type {(stack: string[]) => Location | undefined} */
function locate(stack) {
  for (const frame of stack) {
    const [, path, line, column] = (FRAME.test(frame) && PLACE.exec(frame)) || [];
    if (!path || LIBRARY.test(path)) continue;
    return { file: pathOf(path), line: Number(line), column: Number(column) };
  }
  return undefined;
}

/** @param {string} file */
const pathOf = (file) => (file.startsWith("file:") ? fileURLToPath(file) : file);

/** @param {Location | undefined} location */
function codeAt(location) {
  try {
    return (
      location && readFileSync(location.file, "utf8").split("\n")[location.line - 1].trim().slice(0, MAX_CODE_CHARS)
    );
  } catch {
    return undefined;
  }
}

/**
 * @param {unknown[]} errors
 * @param {Location} [declared] stands in when no frame is the user's
 */
function describe(errors, declared, fieldsOf = fields) {
  const shown = errors.slice(0, MAX_ERRORS);
  const parts = shown.map(split);
  const stack = shown.flatMap((error, index) => {
    const { head, frames } = parts[index];
    return [...frames, ...fieldsOf(error, head), ...causes(error, new Set([error]), fieldsOf)];
  });
  const location = locate(stack) ?? declared;
  const message = [...new Set(parts.map(({ head }) => head))].join("\n\n");
  return { message, stack: stack.join("\n"), location, code: codeAt(location) };
}

/** Where an error that a runner made at a declaration points. @param {unknown} error */
const locationOf = (error) => locate(split(error).frames);

/** The text of a `problem`. The fields of such errors, as of a loader's, only repeat their message. @param {unknown[]} errors */
function textOf(errors) {
  const { message, stack } = describe(errors, undefined, () => []);
  return `${message}\n${stack}`.trim();
}

/** Keeps the end of what a test printed. @type {(output: string | undefined, more: string) => string} */
const appendOutput = (output, more) => ((output ?? "") + more).slice(-MAX_OUTPUT_CHARS);

module.exports = { appendOutput, describe, locationOf, pathOf, textOf };
