// @ts-check
// Reads the arguments and results of the watched functions, or their locals when they throw, at breakpoints.
"use strict";

const { types } = require("node:util");
const { now } = require("../../../lib/journal/hooks/journal.cjs");
const { describe, own } = require("./describe.cjs");
const { journal, onPause, post, valueOf, variablesIn, variablesOf } = require("./inspector.cjs");
const { onScript, sourceLine } = require("./scripts.cjs");
const { reportSecrets } = require("./secrets.cjs");

/** A pause takes milliseconds. Past either limit, only a line that has not been reached is still waited for. */
const MOST_PAUSES_EACH = 90;
const MOST_PAUSED_MS = 500;
const MOST_EXCEPTIONS = 100;
const MOST_FIELDS = 4;
const MOST_LOCALS = 12;
const GROUP = "glassbox";
/** What stands before the generator, or the state machine, into which a compiler has moved the body of an async function. */
const BEFORE_GENERATOR = /(?:__awaiter|__async|[aA]sync_?[tT]o_?[gG]enerator\w*[.\w]*\)?)\s*\([^(){}]*$/;
const BEFORE_MACHINE = /(?:_generator\)?\(this,|[rR]egenerator[\w.]*(?:\(\))?\.w(?:rap)?\()\s*$/;

/**
 * @typedef {[name: string, value: string][]} Pairs
 * @typedef {{ depth: number, arguments: Pairs, lines: number[], returned?: string, raised?: string, locals?: Pairs,
 *   promise?: string }} Call
 * @typedef {{ handle: string, line: number, script: InstanceType<typeof import("./scripts.cjs").Script>, start: number, end: number,
 *   name: string, isMoved: boolean, hasResult: boolean,
 *   words: string[], fields: string[], isAsync: boolean, open: Call[], calls: Call[], pauses: number,
 *   stops: { location: any, roles: string[], id?: string }[] }} Watch
 */
/** @type {Watch[]} */
const watches = [];
let [pausedMs, exceptions] = [0, 0];
let hasFailed = false;

/** The offset at which a function's body begins. @param {string} text */
function bodyOf(text) {
  let depth = 0;
  for (const { 0: sign, index } of text.matchAll(/[()]|=>/g)) {
    depth += sign === "(" ? 1 : sign === ")" ? -1 : 0;
    if (depth === 0) return index;
  }
  return 0;
}

/** @type {(script: Watch["script"], handle: string, line: number) => Watch} */
function prepare(script, handle, line) {
  const [, start, end, name, file, first] = JSON.parse(handle);
  const [before, text] = [script.load().text.slice(Math.max(0, start - 80), start), script.text.slice(start, end)];
  const isMachine = BEFORE_MACHINE.test(before);
  const isMoved = isMachine || BEFORE_GENERATOR.test(before);
  const head = isMoved ? [0, 1, 2, 3, 4, 5].map((below) => sourceLine(file, first + below)).join(" ") : text;
  const body = bodyOf(text);
  // Asked at the start of a function, V8 may take the one around it.
  const all = script.stops(start + body, end + 1, true).filter((stop) => script.offsetOf(stop) <= end);
  const lineAt = (/** @type {any} */ stop) => script.points[script.pointsIn(0, script.offsetOf(stop) + 1)[1] - 1]?.line;
  const onLine = all.find((stop) => lineAt(stop) === line) ?? all.findLast((stop) => lineAt(stop) < line) ?? all[0];
  const stops = all.map((location, at) => {
    const roles = { entry: at === 0, line: location === onLine, return: location.type === "return" };
    return { location, roles: Object.keys(roles).filter((role) => Reflect.get(roles, role)) };
  });
  const fields = [...new Set([...text.matchAll(/\bthis\.([\w$]+)\b(?!\()/g)].map((match) => match[1]))];
  // Babel turns parameters with defaults into variables.
  const fromArguments = [...text.matchAll(/([\w$]+) = arguments\.length > (\d+)/g)].map((match) => match[1]);
  const words = [
    ...(head
      .slice(0, bodyOf(head))
      .replace(/^[^(]*\(/, "")
      .replace(isMoved ? /:[^,]*/g : /$/, "")
      .match(/[\w$]+/g) ?? []),
    ...fromArguments.map(() => "arguments").slice(0, 1),
  ];
  const state = { open: [], calls: [], pauses: 0, isAsync: /^async\b|^function\s*\*|^\*/.test(text) };
  const isGenerator = /^(?:async\s*)?(?:function\s*)?\*/.test(text) && !isMoved;
  return {
    name: isMoved ? "(body)" : name,
    isMoved,
    hasResult: !isMachine && !isGenerator,
    handle,
    line,
    script,
    start,
    end,
    words,
    fields,
    stops: stops.filter(({ roles }) => roles.length),
    ...state,
  };
}

/** Leaves breakpoints at the stops that pass the test, and at no others. @type {(watch: Watch, isWanted: (roles: string[]) => boolean) => void} */
function arm({ stops }, isWanted) {
  for (const stop of stops.filter(({ roles, id }) => isWanted(roles) !== Boolean(id))) {
    const { scriptId, lineNumber, columnNumber } = stop.location;
    try {
      if (stop.id) post("Debugger.removeBreakpoint", { breakpointId: stop.id });
      stop.id = stop.id
        ? undefined
        : post("Debugger.setBreakpoint", { location: { scriptId, lineNumber, columnNumber } }).breakpointId;
    } catch {
      // Another watch has this place.
    }
  }
}

/** With the fields of `this` that the function reads. @type {(watch: Watch, frames: any[]) => Call} */
function open(watch, frames) {
  const [frame] = frames;
  const variables = new Map(watch.isMoved ? variablesIn(frame.scopeChain.slice(0, -1)) : variablesOf(frame).reverse());
  const given = [...new Set(watch.words)].filter((name) => variables.has(name));
  const self = watch.fields.length > 0 && frame.this.objectId && valueOf(frame.this);
  const fields = watch.fields.filter((name) => self && own(self, name) !== undefined).slice(0, MOST_FIELDS);
  /** @type {Pairs} */
  const pairs = given.map((name) => [name, describe(variables.get(name))]);
  for (const name of fields) pairs.push([`this.${name}`, describe(own(self, name), fields.length > 2 ? 1 : 0)]);
  if (pairs.some(([, value]) => value.includes("'"))) reportSecrets(frames);
  const call = { depth: 0, arguments: pairs, lines: [] };
  watch.open.push(call);
  watch.calls.push(call);
  return call;
}

/** The call that a frame belongs to. Where several wait at once, it is read anew. @type {(watch: Watch, frames: any[]) => Call} */
function callOf(watch, frames) {
  const known = watch.isAsync
    ? watch.open.length === 1 && watch.open[0]
    : watch.open.findLast(({ depth }) => depth === frames.length);
  return known || Object.assign(open(watch, frames), { depth: frames.length });
}

/** @type {(watch: Watch, roles: string[], frames: any[]) => void} */
function stopped(watch, roles, frames) {
  if (roles.includes("entry")) {
    // A call that threw never returned. One that is still open has come back to a loop at its start.
    watch.open = watch.open.filter(({ depth, raised }) => !raised && (watch.isAsync || depth <= frames.length));
    if (watch.isAsync) open(watch, frames);
  }
  const call = roles.includes("entry") && watch.isAsync ? watch.open[watch.open.length - 1] : callOf(watch, frames);
  if (roles.includes("line")) call.lines = [watch.line];
  if (!roles.includes("return")) return;
  watch.open = watch.open.filter((other) => other !== call);
  const [remote, value] = [frames[0].returnValue, valueOf(frames[0].returnValue)];
  Object.assign(call, {
    returned: watch.hasResult ? describe(value) : undefined,
    raised: undefined,
    locals: undefined,
  });
  // The id of a pause's object ends with the pause.
  const keep = { objectId: remote.objectId, functionDeclaration: "function () { return this; }", objectGroup: GROUP };
  if (watch.hasResult && types.isPromise(value)) call.promise = post("Runtime.callFunctionOn", keep).result.objectId;
}

/** @type {(frames: any[], error: any) => void} */
function thrown(frames, error) {
  if (++exceptions === MOST_EXCEPTIONS) post("Debugger.setPauseOnExceptions", { state: "none" });
  frames.forEach(({ functionLocation: at }, depth) => {
    for (const watch of watches.filter(({ script }) => script.id === at?.scriptId)) {
      const offset = watch.script.offsetOf(at);
      const isOwn = watch.start <= offset && offset <= watch.script.offsetOf(watch.stops[0].location);
      if (!isOwn || !watch.stops[0].id) continue;
      const call = callOf(watch, frames.slice(depth));
      const locals = variablesOf(frames[depth])
        .filter(([name]) => !watch.isMoved || name[0] !== "_")
        .map(([name, value]) => [name, value === undefined ? "" : describe(value)]);
      const isNew = (/** @type {string[]} */ pair) =>
        pair[1] && !call.arguments.some((given) => `${given}` === `${pair}`);
      Object.assign(call, {
        raised: describe(valueOf(error)),
        locals: locals.filter(isNew).slice(0, MOST_LOCALS),
      });
    }
  });
}

/** @param {any} pause */
function paused({ callFrames, hitBreakpoints = [], reason, data }) {
  const began = now();
  if (reason === "exception" || reason === "promiseRejection") thrown(callFrames, data);
  for (const watch of watches) {
    const stop = watch.stops.find(({ id }) => hitBreakpoints.includes(id));
    if (!stop) continue;
    stopped(watch, stop.roles, callFrames);
    if (++watch.pauses < MOST_PAUSES_EACH && pausedMs < MOST_PAUSED_MS) continue;
    const hasSeenLine = watch.calls.some(({ lines, raised }) => lines.length > 0 || raised);
    const awaitsReturn = watch.open.some(({ lines }) => lines.length > 0) && watch.pauses < 2 * MOST_PAUSES_EACH;
    if (!awaitsReturn) watch.open = [];
    arm(watch, (roles) => roles.includes(hasSeenLine ? (awaitsReturn ? "return" : "") : "line"));
  }
  pausedMs += now() - began;
}

/** What a promise has come to by now. @type {(call: Call) => object} */
function settled({ promise }) {
  if (!promise) return {};
  const { internalProperties } = post("Runtime.getProperties", { objectId: promise, ownProperties: true });
  const slot = (/** @type {string} */ name) =>
    internalProperties.find((/** @type {any} */ one) => one.name === `[[Promise${name}]]`).value;
  const [state, result] = [slot("State").value, () => describe(valueOf(slot("Result")))];
  return state === "pending"
    ? { returned: "a pending promise" }
    : state === "fulfilled"
      ? { returned: result() }
      : { returned: undefined, raised: result() };
}

/** @param {string} attempt */
function report(attempt) {
  for (const watch of watches) {
    const about = {
      handle: watch.handle,
      file: watch.script.path,
      name: watch.name,
      first: 0,
      last: 0,
    };
    for (const call of watch.calls.splice(0)) {
      // V8 counts the lines after a throw as run, so the suspect line may be one of those.
      const lines = call.raised ? [watch.line] : call.lines;
      journal.write({ type: "call", attempt, function: about, ...call, lines, ...settled(call) });
    }
  }
}

/** @param {{ handle: string, line: number }[]} wanted */
function start(wanted) {
  onPause(paused);
  onScript((script) => {
    for (const { handle, line } of wanted.filter((watch) => JSON.parse(watch.handle)[0] === script.path)) {
      const watch = prepare(script, handle, line);
      if (watch.stops.length > 0) watches.push(watch);
      arm(watch, () => true);
    }
  });
  /** @type {(event: string, listener: (attempt: string) => void) => void} */
  const listen = (event, listener) =>
    void (
      /** @type {NodeJS.EventEmitter} */ (process).on(`glassbox:${event}`, (attempt) => {
        try {
          if (!hasFailed) listener(attempt);
        } catch {
          // The suspects are shown without values.
        }
      })
    );
  listen("begin", () => {
    report("");
    [pausedMs, exceptions] = [0, 0];
    for (const watch of watches) arm(Object.assign(watch, { pauses: 0, open: [] }), () => true);
    post("Debugger.setPauseOnExceptions", { state: "all" });
  });
  listen("failure", (attempt) => {
    hasFailed = true;
    report(attempt);
    post("Debugger.disable");
  });
}

module.exports = { start };
