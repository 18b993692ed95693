// @ts-check
// This thread's own inspector. No port is opened, and every call is answered before it returns.
"use strict";

const { Session } = require("node:inspector");
const vm = require("node:vm");
const { open } = require("../../../lib/journal/hooks/journal.cjs");
const { own } = require("./describe.cjs");

const NAME = "glassbox.take";
/** An expression for the function by which code in any context hands a value to these hooks. */
const TAKE = `globalThis[Symbol.for("${NAME}")]`;

const journal = open("tracer");
const session = new Session();
session.connect();

/** @type {(method: string, params?: object) => any} */
function post(method, params) {
  /** @type {unknown[]} */
  let answer = [];
  session.post(method, params, (...result) => (answer = result));
  if (answer[0]) throw answer[0];
  return answer[1];
}

/** @type {(event: string, listener: (params: any) => void) => void} */
function on(event, listener) {
  session.on(event, ({ params }) => {
    try {
      listener(params);
    } catch {
      // It costs this evidence, not the test.
    }
  });
}

/** @type {unknown} */
let taken;
let isBridged = false;

/** A value that crosses the protocol is inspected, which can run its getters. So values come through a function. */
function bridge() {
  if (isBridged) return;
  isBridged = true;
  const value = (/** @type {unknown} */ given) => void (taken = given);
  const offer = (/** @type {any} */ global) => Object.defineProperty(global, Symbol.for(NAME), { value });
  offer(globalThis);
  Object.assign(vm, {
    createContext: new Proxy(vm.createContext, { apply: (...call) => offer(Reflect.apply(...call)) }),
  });
  require("node:module").syncBuiltinESMExports();
}

/** What the last call of `TAKE` got. */
function take() {
  const value = taken;
  taken = undefined;
  return value;
}

/** The value that a remote object stands for. @type {(remote: any) => any} */
function valueOf({ objectId, type, unserializableValue, value }) {
  if (!objectId)
    return !unserializableValue
      ? value
      : type === "bigint"
        ? BigInt(unserializableValue.slice(0, -1))
        : +unserializableValue;
  post("Runtime.callFunctionOn", { objectId, functionDeclaration: `function () { "use strict"; ${TAKE}(this); }` });
  return take();
}

/** @type {(scope: object, name: string) => unknown} */
function variable(scope, name) {
  try {
    return own(scope, name);
  } catch {
    // Newer versions of V8 throw for one that has no value yet.
    return undefined;
  }
}

/** The outermost first. @type {(scopes: any[]) => [string, unknown][]} */
function variablesIn(scopes) {
  return [...scopes].reverse().flatMap(({ object }) => {
    const scope = valueOf(object);
    return Object.keys(scope).map((name) => /** @type {[string, unknown]} */ ([name, variable(scope, name)]));
  });
}

/** Those of the function itself. @type {(frame: any) => [string, unknown][]} */
const variablesOf = ({ scopeChain }) =>
  variablesIn(scopeChain.slice(0, scopeChain.findIndex((/** @type {any} */ { type }) => type === "local") + 1));

/** @param {(pause: any) => void} listener */
function onPause(listener) {
  bridge();
  on("Debugger.paused", listener);
  on("Debugger.paused", () => post("Debugger.resume"));
}

module.exports = { TAKE, bridge, journal, on, onPause, post, take, valueOf, variablesIn, variablesOf };
