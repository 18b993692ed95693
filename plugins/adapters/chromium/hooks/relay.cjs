// @ts-check
// A process between a test and its browser's DevTools pipe, which gives the recorder a session on that pipe.
// It is a process of its own so that recording goes on while the test's process is blocked.
//
// Invariant (apart): the test's messages pass unchanged and in order, and it sees none of the recorder's.
// Invariant (never waits): nothing that the recorder does, or fails to do, delays a message of the test.
"use strict";

const { Socket, connect } = require("node:net");

/** The relay's own commands have this id, and the recorder's have higher ones. */
const OWN_ID = 2 ** 30;
/** A recorder that has left this much unread is dropped. */
const MAX_BACKLOG_BYTES = 256 << 20;
/** How long a paused request waits for the recorder. */
const PAUSE_MS = 2000;
/** How long the recorder has to read the rest once the browser has gone. */
const LINGER_MS = 1000;
/** Chromium starts a message with its id or method, and ends it with its session, within this many bytes. */
const EDGE_BYTES = 64;

const [pid, parent] = process.argv.slice(2).map(Number);
// In the order in which tap.cjs passes them.
const toBrowser = new Socket({ fd: 3, readable: false });
const fromBrowser = new Socket({ fd: 4, writable: false });
const fromTest = new Socket({ fd: 5, writable: false });
const toTest = new Socket({ fd: 6, readable: false });
const recorder = connect(String(process.env.GLASSBOX_RECORDER)).unref();

let isAttaching = true;
/**
 * The recorder's session with the browser itself. Its other sessions descend from this one, and end with it.
 * @type {{ sessionId: string, targetId: string } | undefined}
 */
let root;
/** @type {Set<string>} */
const sessions = new Set();
/**
 * The timers of the requests that wait for the recorder, by their ids.
 * @type {Map<string, NodeJS.Timeout>}
 */
const paused = new Map();
/** The recorder has let a request wait too long, and has sent nothing since. */
let isStalled = false;

/**
 * Calls back with whole messages only, so that those of two senders never mix. Each ends in a NUL.
 * @type {(socket: Socket, receive: (batch: Buffer) => void) => void}
 */
function readMessages(socket, receive) {
  /** @type {Buffer[]} */
  let begun = [];
  socket.on("data", (/** @type {Buffer} */ chunk) => {
    const end = chunk.lastIndexOf(0) + 1;
    if (end > 0) {
      receive(joined([...begun, chunk.subarray(0, end)]));
      begun = [];
    }
    if (end < chunk.length) begun.push(chunk.subarray(end));
  });
}

/** @type {(parts: Buffer[]) => Buffer} */
const joined = (parts) => (parts.length === 1 ? parts[0] : Buffer.concat(parts));

/** @type {(message: Buffer) => any} */
const paramsOf = (message) => JSON.parse(message.toString("utf8", 0, message.length - 1)).params;

/** @type {(socket: Socket, data: Buffer | string) => void} */
function write(socket, data) {
  if (socket.writable) socket.write(data);
}

/** @type {(method: string, params?: object, sessionId?: string) => void} */
function command(method, params, sessionId) {
  write(toBrowser, `${JSON.stringify({ id: OWN_ID, method, params, sessionId })}\0`);
}

/** @param {Buffer} batch from the browser */
function route(batch) {
  /** @type {Buffer[][]} */
  const [tests, recorders] = [[], []];
  for (let start = 0, end = 0; start < batch.length; start = end) {
    end = batch.indexOf(0, start) + 1;
    const message = batch.subarray(start, end);
    const tail = batch.toString("latin1", Math.max(start, end - EDGE_BYTES), end - 1);
    const session = /"sessionId":"(\w+)"}$/.exec(tail)?.[1];
    if (session && sessions.has(session)) {
      followEvent(message, session);
      recorders.push(message);
    } else {
      const receiver = session ? "test" : receiverOfSessionless(message);
      if (receiver !== "relay") (receiver === "test" ? tests : recorders).push(message);
    }
  }
  if (tests.length > 0) write(toTest, joined(tests));
  if (recorders.length === 0 || !recorder.writable) return;
  if (recorder.writableLength < MAX_BACKLOG_BYTES) return write(recorder, joined(recorders));
  recorder.end(`{"method":"Relay.overflowed"}\0`);
  detach();
}

/** @type {(message: Buffer, session: string) => void} */
function followEvent(message, session) {
  const head = message.toString("latin1", 0, EDGE_BYTES);
  if (head.startsWith(`{"method":"Target.attachedToTarget"`)) sessions.add(paramsOf(message).sessionId);
  if (head.startsWith(`{"method":"Fetch.requestPaused"`)) resumeIfStalled(paramsOf(message).requestId, session);
}

/** @type {(message: Buffer) => "test" | "recorder" | "relay"} */
function receiverOfSessionless(message) {
  const head = message.toString("latin1", 0, EDGE_BYTES);
  const id = Number(/^{"id":(\d+)/.exec(head)?.[1]);
  // Such as "no such session", when a page has closed.
  if (id > OWN_ID) return "recorder";
  if (id === OWN_ID) {
    if (isAttaching) introduce();
    return "relay";
  }
  if (!head.startsWith(`{"method":"Target.`)) return "test";
  // The relay's command was the first on the pipe, so this event is not about one of the test's.
  if (isAttaching && head.includes("attachedToTarget")) {
    const { sessionId, targetInfo } = paramsOf(message);
    root = { sessionId, targetId: targetInfo.targetId };
    sessions.add(sessionId);
  }
  return root && (message.includes(root.targetId) || message.includes(root.sessionId)) ? "relay" : "test";
}

/** The browser has answered the relay's first command. */
function introduce() {
  isAttaching = false;
  write(recorder, `${JSON.stringify({ op: "piped", pid, parent, session: root?.sessionId ?? "" })}\n`);
  if (!root) return void recorder.end();
  if (recorder.destroyed) return detach();
  recorder.on("close", detach);
  readMessages(recorder, (batch) => {
    isStalled = false;
    for (const [, requestId] of paused.size > 0 ? String(batch).matchAll(/"requestId":"([^"]+)"/g) : []) {
      clearTimeout(paused.get(requestId));
      paused.delete(requestId);
    }
    write(toBrowser, batch);
  });
}

/** Ends all of the recorder's sessions, which also resumes the requests that they had paused. */
function detach() {
  command("Target.detachFromTarget", { sessionId: root?.sessionId });
}

/**
 * In a scenario the recorder pauses each request to add a header. A stalled one must not hang the page.
 * @type {(requestId: string, session: string) => void}
 */
function resumeIfStalled(requestId, session) {
  function resume() {
    isStalled = true;
    paused.delete(requestId);
    command("Fetch.continueRequest", { requestId }, session);
  }
  if (isStalled) resume();
  else paused.set(requestId, setTimeout(resume, PAUSE_MS).unref());
}

for (const socket of [toBrowser, fromBrowser, fromTest, toTest, recorder]) socket.on("error", () => {});
command("Target.attachToBrowserTarget");
readMessages(fromTest, (batch) => write(toBrowser, batch));
readMessages(fromBrowser, route);
// A browser quits when its pipe closes, as it does when the test's process dies.
fromTest.on("close", () => toBrowser.end());
fromBrowser.on("close", () => {
  fromTest.destroy();
  toTest.end();
  recorder.end();
  setTimeout(() => recorder.destroy(), LINGER_MS).unref();
});
