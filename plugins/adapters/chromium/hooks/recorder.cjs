// @ts-check
// This process's connection to the recorder; host/browser/README.md has the protocol.
// Nothing here throws, keeps the process alive, or waits for a recorder that has stopped answering.
"use strict";

const { connect } = require("node:net");
const { clearTimeout, setImmediate, setTimeout } = require("node:timers");

const RECEIPT_MS = 1000;

/** @type {Map<number, { isReceived: boolean, finish: () => void }>} */
const waiting = new Map();
let requests = 0;
/** A receipt is overdue. Any later answer shows that the recorder was only slow. */
let isStalled = false;
let unread = "";

const socket = connect(String(process.env.GLASSBOX_RECORDER)).setEncoding("utf8").unref();
socket.on("error", () => {}).on("close", releaseAll);
socket.on("data", (text) => {
  isStalled = false;
  const lines = (unread + text).split("\n");
  unread = lines.pop() ?? "";
  try {
    for (const { id, state } of lines.map((line) => JSON.parse(line))) {
      const request = waiting.get(id);
      if (request) request.isReceived = true;
      if (state === "done") request?.finish();
    }
  } catch {
    socket.destroy();
  }
});

function releaseAll() {
  for (const { finish } of waiting.values()) finish();
}

/** @param {object} request */
function tell(request) {
  // Unsent data would keep the process alive.
  if (socket.writable && !isStalled) socket.write(`${JSON.stringify(request)}\n`);
}

/**
 * @param {object} request
 * @param {number} limit in milliseconds
 * @returns {Promise<void> | undefined} nothing if there is no recorder to wait for
 */
function ask(request, limit) {
  if (!socket.writable || isStalled) return undefined;
  const id = ++requests;
  tell({ ...request, id });
  return new Promise((resolve) => {
    const state = { isReceived: false, finish };
    // After the next poll for input: if this process was the one that stood still, the receipt is there by now.
    const timers = [
      setTimeout(() => setImmediate(checkReceipt), RECEIPT_MS),
      setTimeout(() => setImmediate(finish), limit),
    ];
    function checkReceipt() {
      isStalled ||= !state.isReceived;
      if (isStalled) releaseAll();
    }
    function finish() {
      timers.forEach(clearTimeout);
      waiting.delete(id);
      resolve();
    }
    waiting.set(id, state);
  });
}

module.exports = { ask, tell };
