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
/** The statements of each connection's open transaction. @type {WeakMap<object, Statement[]>} */
const transactions = new WeakMap();
let ids = 0;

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
  id = String(++ids);
  time = now();
  isRolledBack = false;
  attempt = attempts.current();
  /** @type {{ rows?: number, failure?: string, "duration-ms"?: number }} */
  result = {};

  /** @param {string} text @param {any} parameters a list, or an object of named ones */
  constructor(text, parameters) {
    this.text = text;
    const entries = Array.isArray(parameters)
      ? parameters.map((value) => ["", value])
      : Object.entries(parameters ?? {});
    this.parameters = entries.slice(0, MOST_PARAMETERS);
  }

  /** @type {(rows?: number, error?: any) => void} */
  end(rows, error) {
    this.result = {
      rows,
      failure: error && String(error.message ?? error),
      "duration-ms": Math.round(now() - this.time),
    };
    if (isServer()) this.write();
  }

  write() {
    const parameter = this.parameters.map(([name, value]) => `${name}=${spell(value)}`);
    const attrs = {
      ...this.result,
      "rolled-back": this.isRolledBack,
      parameter,
      attempt: this.attempt,
      worker: process.pid,
    };
    const { id, time, text } = this;
    journal.event({ kind: "sql", id, time, level: this.result.failure ? "error" : "info", text, attrs });
  }
}

/** @type {(statement: Statement, connection: object) => void} */
function followTransaction(statement, connection) {
  const open = transactions.get(connection);
  if (/^\s*(?:begin|start transaction)\b/i.test(statement.text)) return void transactions.set(connection, []);
  if (/^\s*(?:commit|end)\b/i.test(statement.text)) return void transactions.delete(connection);
  if (!/^\s*rollback[\s;]*$/i.test(statement.text))
    return void (open && open.push(statement) > MOST_HELD && open.shift());
  transactions.delete(connection);
  for (const undone of open ?? []) {
    undone.isRolledBack = true;
    if (isServer()) undone.write();
  }
}

/** Nothing outside a test or a server. @type {(text: unknown, parameters: unknown, connection?: object) => Statement | undefined} */
function start(text, parameters, connection) {
  if (typeof text !== "string" || !(attempts.isRunning() || isServer())) return undefined;
  const statement = new Statement(text, parameters);
  if (connection) followTransaction(statement, connection);
  if (attempts.isRunning() && held.push(statement) > MOST_HELD) held.shift();
  return statement;
}

/** @type {NodeJS.EventEmitter} */ (process).on("glassbox:failure", (failed) => {
  const isIts = (/** @type {Statement} */ { attempt }) => attempt === failed || !attempt;
  held.filter(isIts).forEach((statement) => statement.write());
  held = held.filter((statement) => !isIts(statement));
});

module.exports = { journal, start };
