// @ts-check
// SQL statements as `sql` events. A server writes each; a test's are held, and written only if it fails.
"use strict";

const { isDate, isProxy, isTypedArray } = require("node:util/types");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { isServer } = require("../../../lib/runner/hooks/servers.cjs");

const MOST_HELD = 50;
const MOST_PARAMETERS = 100;
/** A longer value is left out whole, as half a secret is not recognised. */
const LONGEST_VALUE = 2000;

const journal = open("sql", true);
/** @type {Statement[]} */
let held = [];

/** Runs none of the user's code. @type {(value: any) => string} */
function spell(value) {
  if (typeof value === "string") return value.length > LONGEST_VALUE ? `<${value.length} characters>` : `'${value}'`;
  if (value === null || value === undefined) return "NULL";
  if (isDate(value)) return `'${Date.prototype.toJSON.call(value)}'`;
  if (isTypedArray(value)) return `<${value.byteLength} bytes>`;
  if (Array.isArray(value) && !isProxy(value)) return `[${value.slice(0, MOST_PARAMETERS).map(spell).join(", ")}]`;
  return ["object", "function"].includes(typeof value) ? "<object>" : String(value);
}

class Statement {
  time = now();
  attempt = attempts.current();
  /** @type {{ rows?: number, failure?: string, "duration-ms"?: number }} */
  result = {};

  /** @param {string} text @param {any} parameters a list, or an object of named ones */
  constructor(text, parameters) {
    this.text = text;
    const entries = Array.isArray(parameters) ? parameters.map((value) => ["", value]) : Object.entries(parameters ?? {});
    this.parameters = entries.slice(0, MOST_PARAMETERS);
  }

  /** @type {(rows?: number, error?: any) => void} */
  end(rows, error) {
    this.result = { rows, failure: error && String(error.message ?? error), "duration-ms": Math.round(now() - this.time) };
    if (isServer()) this.write();
  }

  write() {
    const parameter = this.parameters.map(([name, value]) => `${name}=${spell(value)}`);
    const attrs = { ...this.result, parameter, attempt: this.attempt, worker: process.pid };
    journal.event({ kind: "sql", time: this.time, level: this.result.failure ? "error" : "info", text: this.text, attrs });
  }
}

/** Nothing outside a test or a server. @type {(text: unknown, parameters: unknown) => Statement | undefined} */
function start(text, parameters) {
  if (typeof text !== "string" || !(attempts.isRunning() || isServer())) return undefined;
  const statement = new Statement(text, parameters);
  if (attempts.isRunning() && held.push(statement) > MOST_HELD) held.shift();
  return statement;
}

/** @type {NodeJS.EventEmitter} */ (process).on("glassbox:failure", (failed) => {
  const isIts = (/** @type {Statement} */ { attempt }) => attempt === failed || !attempt;
  held.filter(isIts).forEach((statement) => statement.write());
  held = held.filter((statement) => !isIts(statement));
});

module.exports = { journal, start };
