// @ts-check
// Notes the connections to other machines, whatever their protocol: a test that has one is not run again unasked.
"use strict";

const { Socket } = require("node:net");
const { hostname } = require("node:os");
const { open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { task } = require("../../../lib/runner/hooks/task.cjs");

const LOCAL = /^(?:(?:.*\.)?localhost\.?|(?:::ffff:)?127\.[\d.]+|0\.0\.0\.0|::1?)$/i;

const journal = open("connections");
/** A pool lends them to later tests. @type {Map<Socket, string>} */
const lasting = new Map();
/** @type {Set<string>} */
const noted = new Set();
let worker = process.pid;

/** @type {(host: string, attempt: string | undefined) => void} */
function note(host, attempt) {
  if (noted.has(`${attempt} ${host}`)) return;
  noted.add(`${attempt} ${host}`);
  journal.event({ kind: "connection", text: host, attrs: { attempt, worker } });
}

/** @param {any[]} args of `connect`, which `net.connect` hands on as an array */
function hostOf(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const host = typeof first === "object" ? !first?.path && first?.host : second;
  return typeof host === "string" && host && !LOCAL.test(host) && host !== hostname() ? host : undefined;
}

/** @param {number} ofTests the id of the process that runs the tests */
function watch(ofTests) {
  worker = ofTests;
  Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
    apply(connect, socket, args) {
      const host = hostOf(args);
      if (!host) return Reflect.apply(connect, socket, args);
      note(host, attempts.current());
      if (task?.localOnly) return socket.destroy(new Error(`glassbox does not connect to ${host} a second time`));
      for (const other of lasting.keys()) if (other.destroyed) lasting.delete(other);
      lasting.set(socket, host);
      return Reflect.apply(connect, socket, args);
    },
  });
  /** @type {NodeJS.EventEmitter} */ (process).on("glassbox:begin", (attempt) => {
    // An HTTP agent's idle socket does not keep the process alive, and says nothing of the next test.
    for (const [socket, host] of lasting) if (/** @type {any} */ (socket)._handle?.hasRef?.()) note(host, attempt);
  });
}

module.exports = { watch };
