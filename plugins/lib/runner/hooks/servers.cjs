// @ts-check
// Tells a server from other processes: it listens on a port, and runs no tests.
"use strict";

const { Server } = require("node:net");

/** Programs that listen for their own ends. */
const TOOL =
  /^@?(?:_?mocha|jest|vitest|tinypool|playwright|cypress|jasmine|karma|ava|tap|cucumber|wdio|testcafe|turbo|nx|wireit)/;
const TEST_FILE = /(?:^|[._-])(?:tests?|spec)\.[cm]?[jt]sx?$/;

const script = process.argv[1] ?? "";
const program = script.includes("/node_modules/") && script.replace(/.*\/node_modules\/(?:\.bin\/)?/, "");
let runsTests = program ? TOOL.test(program) : TEST_FILE.test(script.slice(script.lastIndexOf("/") + 1));
/** @type {NodeJS.EventEmitter} */ (process).once("glassbox:test-process", () => (runsTests = true));

/** The ports on which this process listens, or did. @type {Set<number>} */
const ports = new Set();
/** @type {((port: number) => void)[]} */
const listeners = [];

/** @this {Server} */
function listening() {
  const address = this.address();
  if (typeof address !== "object" || !address) return;
  ports.add(address.port);
  try {
    if (!runsTests) for (const listener of listeners) listener(address.port);
  } catch {
    // The server runs without the record.
  }
}

Server.prototype.listen = new Proxy(Server.prototype.listen, {
  apply(listen, server, args) {
    // It is still there if the last try failed.
    if (!server.listeners("listening").includes(listening)) server.prependOnceListener("listening", listening);
    return Reflect.apply(listen, server, args);
  },
});

const isServer = () => ports.size > 0 && !runsTests;
/** @param {(port: number) => void} listener is called for each port of a server */
const whenServing = (listener) => void listeners.push(listener);

module.exports = { isServer, ports, whenServing };
