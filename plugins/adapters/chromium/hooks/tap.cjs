// @ts-check
// Gets into the two ways in which Node talks to Chromium: a pipe, and a WebSocket of the `ws` package.
"use strict";

const { spawn } = require("node:child_process");
const { basename } = require("node:path");
const { install } = require("./gate.cjs");
const recorder = require("./recorder.cjs");

const COMMAND_PIPE = 3;
const ANSWER_PIPE = 4;
const PIPE = "--remote-debugging-pipe";
const PORT = "--remote-debugging-port=";
const PROFILE = "--user-data-dir=";

/**
 * Tells the recorder of a browser that has just been spawned. Its arguments stay as they are.
 * @param {import("node:child_process").ChildProcess} child
 * @param {string[]} args
 */
function launched(child, args) {
  const { pid, stdio } = child;
  const starting = (/** @type {string} */ prefix) => args.filter((argument) => String(argument).startsWith(prefix));
  const hasPipe = args.includes(PIPE) && Boolean(stdio?.[COMMAND_PIPE] && stdio[ANSWER_PIPE]);
  const hasPort = starting(PORT).length > 0;
  if (!pid || !(hasPort || (hasPipe && insertRelay(pid, stdio)))) return;
  const switches = hasPort ? [...starting(PORT), ...starting(PROFILE)] : [PIPE];
  recorder.tell({ op: "launched", pid, parent: process.pid, arguments: switches });
  const [sender, receiver] = [stdio?.[COMMAND_PIPE], stdio?.[ANSWER_PIPE]];
  if (hasPipe && receiver) install({ pid }, { sender, send: "write", close: "end", receiver, event: "data" });
}

/**
 * Hands the browser's pipe to relay.cjs, and puts the relay's in its place. Says whether it has.
 * @type {(pid: number, stdio: any[]) => boolean}
 */
function insertRelay(pid, stdio) {
  // Electron, or a program with Node built in, would start itself in place of the script.
  if (!basename(process.execPath).startsWith("node")) return false;
  const [commands, answers] = [stdio[COMMAND_PIPE], stdio[ANSWER_PIPE]];
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_"));
  const relay = spawn(process.execPath, [require.resolve("./relay.cjs"), String(pid), String(process.pid)], {
    stdio: ["ignore", "ignore", "ignore", commands, answers, "pipe", "pipe"],
    // No preloads, and no coverage: Node passes that variable on unless it is named.
    env: { ...Object.fromEntries(inherited), NODE_V8_COVERAGE: "" },
    // After Ctrl-C the test still needs the pipe, to close its browser.
    detached: true,
  });
  relay.on("error", () => {}).unref();
  if (!relay.pid) {
    // Passing them on has paused them.
    for (const stream of [commands, answers]) stream.resume();
    return false;
  }
  [stdio[COMMAND_PIPE], stdio[ANSWER_PIPE]] = relay.stdio.slice(-2);
  commands.destroy();
  // The browser's `close` event waits for this stream, and so still comes after its last answer.
  stdio[ANSWER_PIPE].once("close", () => answers.destroy());
  return true;
}

/** @param {import("node:net").Socket} socket that has just been upgraded */
function connect(socket) {
  const key = Object.getOwnPropertySymbols(socket).find((symbol) => symbol.description === "websocket");
  const webSocket = key && /** @type {any} */ (socket)[key];
  if (!webSocket || !socket.remotePort || socket.remoteAddress !== socket.localAddress) return;
  install(
    { port: socket.remotePort },
    { sender: webSocket, send: "send", close: "close", receiver: webSocket, event: "message" },
  );
}

module.exports = { connect, launched };
