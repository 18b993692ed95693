// @ts-check
// Puts a gate into the two ways in which Node talks to Chromium: a pipe, and a WebSocket of the `ws` package.
"use strict";

const { install } = require("./gate.cjs");
const recorder = require("./recorder.cjs");

const COMMAND_PIPE = 3;
const ANSWER_PIPE = 4;
const PORT = "--remote-debugging-port=";
const PROFILE = "--user-data-dir=";

/**
 * Adds a port for the recorder to a browser's arguments.
 * @param {import("node:child_process").ChildProcess} child
 * @param {string[]} args
 * @returns {() => void} to be called once the browser has been spawned
 */
function launch(child, args) {
  const has = (/** @type {string} */ prefix) => args.some((argument) => String(argument).startsWith(prefix));
  const pipe = args.indexOf("--remote-debugging-pipe");
  if (pipe >= 0 && has(PROFILE) && !has(PORT)) args.splice(pipe, 0, `${PORT}0`);
  return () => {
    if (!child.pid || !has(PORT)) return;
    const switches = args.filter(
      (argument) => String(argument).startsWith(PORT) || String(argument).startsWith(PROFILE),
    );
    recorder.tell({ op: "launched", pid: child.pid, parent: process.pid, arguments: switches });
    const [commands, answers] = [child.stdio?.[COMMAND_PIPE], child.stdio?.[ANSWER_PIPE]];
    if (pipe >= 0 && commands && answers) {
      install({ pid: child.pid }, { sender: commands, send: "write", close: "end", receiver: answers, event: "data" });
    }
  };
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

module.exports = { connect, launch };
