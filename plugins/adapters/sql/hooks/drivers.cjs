// @ts-check
// Watches pg, mysql2 and better-sqlite3 below their promises and callbacks, which stay as they are.
"use strict";

const { journal, start } = require("./statements.cjs");

/** @typedef {ReturnType<typeof start>} Statement */

/** @type {WeakMap<object, Statement>} */
const statements = new WeakMap();

/** @type {<T>(work: () => T) => T | undefined} */
function quietly(work) {
  try {
    return work();
  } catch (error) {
    return void journal.warning(`an SQL statement could not be recorded: ${error}`);
  }
}

/** @type {(target: any, name: string, observe: (self: any, ...args: any[]) => unknown) => void} */
function before(target, name, observe) {
  target[name] = new Proxy(target[name], {
    apply(original, self, args) {
      quietly(() => observe(self, ...args));
      return Reflect.apply(original, self, args);
    },
  });
}

/** @type {(command: object, rows?: number, error?: unknown) => void} */
function end(command, rows, error) {
  statements.get(command)?.end(rows, error);
  statements.delete(command);
}

/** @param {any} Query */
function pg({ prototype }) {
  before(prototype, "submit", (query, connection) =>
    statements.set(query, start(query.text, query.values, connection)),
  );
  before(prototype, "handleError", (query, error) => end(query, undefined, error));
  before(
    prototype,
    "handleReadyForQuery",
    (query) => query._canceledDueToError || end(query, query._result?.rowCount ?? undefined),
  );
}

/** A query's text has its values already. A prepared one fails before it is executed if its SQL is wrong. @param {any} Command */
function mysql2({ prototype }) {
  before(prototype, "execute", (command, packet, connection) => {
    const kind = command.constructor.name;
    if (!command.next && (kind === "Query" || kind === "Execute")) {
      statements.set(command, start(command.sql, kind === "Execute" ? command.parameters : undefined, connection));
      command.once("end", () =>
        quietly(() => end(command, command._rows[0]?.affectedRows ?? command._rows[0]?.length)),
      );
    }
    if (!packet?.isError()) return;
    const error = packet.clone().asError(connection.clientEncoding);
    if (kind === "Prepare") start(command.query, undefined)?.end(undefined, error);
    else end(command, undefined, error);
  });
}

/**
 * Wraps a method that works at once.
 * @type {(target: any, name: string, begin: (self: any, args: any[]) => Statement, rows: (result: any) => number | undefined) => void}
 */
function around(target, name, begin, rows) {
  target[name] = new Proxy(target[name], {
    apply(original, self, args) {
      const statement = quietly(() => begin(self, args));
      let result;
      try {
        result = Reflect.apply(original, self, args);
      } catch (error) {
        quietly(() => statement?.end(undefined, error));
        throw error;
      }
      quietly(() => statement?.end(rows(result)));
      return result;
    },
  });
}

/** @type {Record<string, (result: any) => number | undefined>} */
const ROWS = { run: (info) => info.changes, get: (row) => Number(row !== undefined), all: (rows) => rows.length };
/** The class of statements is native, and so one for all of Jest's copies of the package. */
const watched = new WeakSet();

/** @param {any} prototype */
function watchStatements(prototype) {
  if (watched.has(prototype)) return;
  watched.add(prototype);
  const isNamed = (/** @type {any} */ value) => Object.prototype.toString.call(value) === "[object Object]";
  /** @type {(statement: any, args: any[]) => Statement} */
  const begin = ({ source, database }, args) => start(source, args.find(isNamed) ?? args.flat(), database);
  for (const name of ["run", "get", "all", "iterate"]) around(prototype, name, begin, ROWS[name] ?? (() => undefined));
}

/** @param {any} wrappers the methods of its class `Database` */
function sqlite3(wrappers) {
  around(
    wrappers,
    "exec",
    (database, [text]) => start(text, undefined, database),
    () => undefined,
  );
  wrappers.prepare = new Proxy(wrappers.prepare, {
    apply(prepare, database, args) {
      /** @type {object} */
      let statement;
      try {
        statement = Reflect.apply(prepare, database, args);
      } catch (error) {
        quietly(() => start(args[0], undefined)?.end(undefined, error));
        throw error;
      }
      quietly(() => watchStatements(Object.getPrototypeOf(statement)));
      return statement;
    },
  });
}

module.exports = { mysql2, pg, sqlite3 };
