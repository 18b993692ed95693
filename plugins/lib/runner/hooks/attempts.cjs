// @ts-check
// Tells the browser recorder and the other hooks which attempts run in this thread.
// host/browser/README.md has the recorder's protocol. Without the recorder nothing waits.
"use strict";

// Taken now, as tests fake timers and intercept sockets.
const { connect } = require("node:net");
const { setTimeout, clearTimeout } = require("node:timers");
const { hide } = require("../../journal/hooks/environment.cjs");
const { awaitTurn, task, turn } = require("./task.cjs");
const variables = require("./variables.cjs");
const watchdog = require("./watchdog.cjs");

const RECEIPT_MS = 1000;
const SNAPSHOT_MS = 5000;

/** @type {NodeJS.EventEmitter} */
const events = process;
/** The keys of the attempts that have begun and not ended. @type {Set<string>} */
const running = new Set();
/** @type {Map<number, (state: string) => void>} */
const waiting = new Map();
let address = process.env.GLASSBOX_RECORDER;
/** @type {import("node:net").Socket | undefined} */
let socket;
let requests = 0;

/** Marks this process as one that runs tests. What it starts from now on is part of a test, and gets no hooks. */
function claim() {
  hide();
  events.emit("glassbox:test-process");
  if (!turn.isPutOff) awaitTurn();
}

/** The attempt that is running, unless several are. */
const current = () => (running.size === 1 ? [...running][0] : undefined);

const all = () => [...running];

/** Lets go of the socket, whose unsent data would keep the process alive. The next attempt reconnects. */
function disconnect() {
  socket?.destroy();
  socket = undefined;
  for (const answer of waiting.values()) answer("done");
}

/** Like `disconnect`, but keeps a socket that holds nothing up, as connecting takes longer than a quick test. */
function rest() {
  if (socket?.connecting || socket?.writableLength || waiting.size > 0) disconnect();
}

function giveUp() {
  address = undefined;
  disconnect();
}

/** @param {object} request */
function send(request) {
  if (!address) return;
  if (!socket) {
    let unread = "";
    socket = connect(address).setEncoding("utf8").unref().on("error", giveUp).on("end", giveUp);
    socket.on("data", (text) => {
      const lines = (unread + text).split("\n");
      unread = lines.pop() ?? "";
      try {
        for (const { id, state } of lines.map((line) => JSON.parse(line))) waiting.get(id)?.(state);
      } catch {
        giveUp();
      }
    });
  }
  socket.write(`${JSON.stringify(request)}\n`);
}

/** @type {(attempt: string, runner: import("./watchdog.cjs").Runner, file?: string) => void} */
function begin(attempt, runner, file) {
  running.add(attempt);
  events.emit("glassbox:begin", attempt, file);
  variables.report();
  send({ op: "begin", attempt, pid: process.pid });
  // Nobody asks a trial where its test hangs, so it is spared the thread.
  if (!task) watchdog.begin(attempt, runner);
}

/** Resolves when the recorder has looked at the attempt's pages. @type {(attempt: string, stack?: string) => Promise<void>} */
const failed = (attempt, stack) =>
  new Promise((resolve) => {
    variables.report();
    events.emit("glassbox:failure", attempt);
    if (!address) return resolve();
    const id = ++requests;
    let timer = setTimeout(giveUp, RECEIPT_MS);
    const done = () => {
      waiting.delete(id);
      resolve();
    };
    waiting.set(id, (state) => {
      clearTimeout(timer);
      if (state === "received") timer = setTimeout(done, SNAPSHOT_MS);
      else done();
    });
    send({ op: "failed", attempt, stack, id });
  });

/** Spares the recorder a look at pages that close from now on. @param {string} attempt */
function passed(attempt) {
  variables.report();
  send({ op: "passed", attempt });
}

/** @param {string} attempt @param {boolean} [hasFailed] for a runner that may find that out only now */
function end(attempt, hasFailed) {
  watchdog.end(attempt);
  if (!running.delete(attempt)) return;
  events.emit("glassbox:end", attempt, hasFailed);
  send({ op: "end", attempt });
}

/** Without an attempt, whether any is. @param {string} [attempt] */
const isRunning = (attempt) => (attempt ? running.has(attempt) : running.size > 0);

module.exports = { all, begin, claim, current, disconnect, end, failed, isRunning, passed, rest };
