// @ts-check
// The scripts of the user's own code, with the place in the sources of each of their words.
"use strict";

const { readFileSync } = require("node:fs");
const vm = require("node:vm");
const { task } = require("../../../lib/runner/hooks/task.cjs");
const { journal, on, post } = require("./inspector.cjs");
const { pathOf, readSourceMap } = require("./source-map.cjs");

/** A comment, or else a string or a word. */
const TOKEN = /\/\/.*|(?<=^[ \t]*)\/\*[^]*?\*\/|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w$]+)/gm;
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;

/** `line` counts from 1, and `column` from 0. @typedef {{ offset: number, file: string, line: number, column: number }} Point */

/** @param {string} file */
const isOwn = (file) =>
  [task?.root, task?.copyOf].some((root) => root && file.startsWith(`${root}/`)) &&
  !/\/(?:node_modules|\.yarn)\//.test(file);

/** @param {string} url */
const isOwnUrl = (url) => /^(?:file:)?\//.test(url) && isOwn(pathOf(url));

/** The first index at which `isPast` holds. @type {<T>(sorted: T[], isPast: (one: T) => boolean) => number} */
function bisect(sorted, isPast) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(sorted[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @type {Map<string, string[]>} */
const sources = new Map();

/** Empty if the file cannot be read. @type {(file: string, line: number) => string} */
function sourceLine(file, line) {
  try {
    if (!sources.has(file)) sources.set(file, []).set(file, readFileSync(file, "utf8").split(LINE_BREAK));
  } catch {
    // A map may name a file that is gone.
  }
  return sources.get(file)?.[line - 1] ?? "";
}

/** @type {Set<string>} */
const announced = new Set();

class Script {
  /** @param {any} parsed the parameters of `Debugger.scriptParsed`, and perhaps the `source` */
  constructor({ scriptId, url, sourceMapURL, startLine, startColumn, source }) {
    this.source = /** @type {string | undefined} */ (source);
    this.id = /** @type {string} */ (scriptId);
    this.path = pathOf(url);
    this.origin = { line: startLine, column: startColumn };
    this.map = sourceMapURL ? readSourceMap(sourceMapURL, this.path) : undefined;
    /** Those that it was made from. */
    this.files = this.map?.files ?? [this.path];
    this.text = "";
    this.lineStarts = [0];
    /** In the order of their offsets. @type {Point[]} */
    this.points = [];
  }

  /** Reads its text, which is left until a script matters. */
  load() {
    if (this.text) return this;
    for (const file of this.files.filter((one) => isOwn(one) && !announced.has(one))) {
      announced.add(file);
      journal.write({ type: "loaded", file });
    }
    this.text = this.source ?? post("Debugger.getScriptSource", { scriptId: this.id }).scriptSource;
    for (const { index, 0: lineBreak } of this.text.matchAll(LINE_BREAK))
      this.lineStarts.push(index + lineBreak.length);
    const [segments, areOwn] = [this.map?.segments(), this.files.map(isOwn)];
    let line = 0;
    for (const { index: offset, 1: word } of this.text.matchAll(TOKEN)) {
      if (!word) continue;
      while (this.lineStarts[line + 1] <= offset) line++;
      const [generated, ofLine] = [offset - this.lineStarts[line], segments?.[line] ?? []];
      const at = segments ? ofLine[bisect(ofLine, ([start]) => start > generated) - 1] : [0, 0, line, generated];
      if (at && areOwn[at[1]]) this.points.push({ offset, file: this.files[at[1]], line: at[2] + 1, column: at[3] });
    }
    return this;
  }

  /** The indices of the first point in a range of offsets, and of the first after it. @type {(start: number, end: number) => number[]} */
  pointsIn(start, end) {
    return [start, end].map((limit) => bisect(this.points, ({ offset }) => offset >= limit));
  }

  /** @param {number} offset */
  locationAt(offset) {
    const line = bisect(this.lineStarts, (start) => start > offset) - 1;
    const columnNumber = offset - this.lineStarts[line] + (line === 0 ? this.origin.column : 0);
    return { scriptId: this.id, lineNumber: line + this.origin.line, columnNumber: Math.max(0, columnNumber) };
  }

  /** @param {{ lineNumber: number, columnNumber: number }} location */
  offsetOf({ lineNumber, columnNumber }) {
    const line = lineNumber - this.origin.line;
    return this.lineStarts[line] + columnNumber - (line === 0 ? this.origin.column : 0);
  }

  /** Where the debugger can stop. @type {(start: number, end: number, restrictToFunction?: boolean) => any[]} */
  stops(start, end, restrictToFunction) {
    const range = { start: this.locationAt(start), end: this.locationAt(end), restrictToFunction };
    return post("Debugger.getPossibleBreakpoints", range).locations;
  }
}

/** By id. @type {Map<string, Script>} */
const scripts = new Map();
/** @type {((script: Script) => void)[]} */
const listeners = [];
let isEnabled = false;

/** Calls the listener for each script of the user's, before it runs. @param {(script: Script) => void} listener */
function onScript(listener) {
  listeners.push(listener);
  if (isEnabled) return scripts.forEach((script) => listener(script));
  isEnabled = true;
  on("Debugger.scriptParsed", (parsed) => {
    if (!isOwnUrl(parsed.url) || scripts.has(parsed.scriptId)) return;
    const script = new Script(parsed);
    scripts.set(script.id, script);
    for (const each of listeners) each(script);
  });
  post("Debugger.enable");
}

/** By path: the text that a runner has compiled, or null if it had several. @type {Map<string, string | null>} */
const compiled = new Map();

/** Jest and Vitest compile through `vm`. Their texts spare the start of the debugger, which takes up to 200 ms. */
function noteCompiled() {
  /** @param {any[]} args */
  function note([text, ...rest]) {
    const name = rest.find((options) => options?.filename)?.filename;
    if (typeof name !== "string" || !isOwnUrl(name)) return;
    compiled.set(pathOf(name), compiled.has(pathOf(name)) && compiled.get(pathOf(name)) !== text ? null : text);
  }
  /** @type {ProxyHandler<any>} */
  const handler = {
    apply: (original, self, args) => (note(args), Reflect.apply(original, self, args)),
    construct: (original, args, target) => (note(args), Reflect.construct(original, args, target)),
  };
  for (const name of ["Script", "compileFunction", "runInThisContext"]) {
    Reflect.set(vm, name, new Proxy(Reflect.get(vm, name), handler));
  }
}

/** None if it is not the user's. @type {(scriptId: string, url: string) => Script | undefined} */
function scriptOf(scriptId, url) {
  if (scripts.has(scriptId) || isEnabled || !isOwnUrl(url)) return scripts.get(scriptId);
  const source = compiled.get(pathOf(url));
  if (source) {
    const sourceMapURL = /^\/\/# sourceMappingURL=(\S+)/.exec(
      source.slice(source.lastIndexOf("//# sourceMappingURL=")),
    )?.[1];
    scripts.set(scriptId, new Script({ scriptId, url, sourceMapURL, source }));
  } else onScript(() => {});
  return scripts.get(scriptId);
}

module.exports = { Script, noteCompiled, onScript, scriptOf, scripts, sourceLine };
