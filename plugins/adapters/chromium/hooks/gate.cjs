// @ts-check
// Holds a test's DevTools commands, in order, at the few moments when the recorder would otherwise miss something.
// No command is changed, added or dropped, and every hold ends by itself.
// A runner's hook can add a hold of its own: `process.emit("glassbox:hold", promise)`.
"use strict";

const recorder = require("./recorder.cjs");

/** The first hold also covers the recorder's connecting. */
const FIRST_HOLD_MS = 5000;
const HOLD_MS = 1000;
/** Every client puts the method within this many characters of a command's start. */
const HEAD_CHARS = 160;
const CLOSING = ["Target.disposeBrowserContext", "Target.closeTarget", "Page.close", "Browser.close"];
/** The page, and so the recorder, may be waiting for these. */
const NEVER_HELD = /^(?:Fetch\.(?:continue|fulfill|fail)|Page\.handleJavaScriptDialog)/;
/** Each window has such targets, for its address bar. They are not recorded. */
const OWN_TYPE = '"type":"browser_ui"';
const OWN_TARGET = new RegExp(`"sessionId":"(\\w+)","targetInfo":\\{"targetId":"\\w+",${OWN_TYPE}`, "g");

/**
 * @typedef {{ pid: number } | { port: number }} Browser
 * @typedef {{ sender: any, send: string, close: string, receiver: NodeJS.EventEmitter, event: string }} Transport
 */

/** @type {Set<(until: Promise<unknown>) => void>} */
const gates = new Set();
/** @type {NodeJS.EventEmitter} */ (process).on("glassbox:hold", (until) => gates.forEach((hold) => hold(until)));

/** @type {(browser: Browser, transport: Transport) => void} */
function install(browser, transport) {
  const { sender } = transport;
  const [send, close] = [sender[transport.send], sender[transport.close]];
  const before = watcher(browser, transport);
  /** @type {{ args: any[], method?: string }[]} */
  const queue = [];
  let holds = 0;
  /** A pipe gets each command's terminator as a write of its own, which must go the same way. */
  let isPassing = false;

  /** @param {Promise<unknown>} until */
  function hold(until) {
    holds++;
    until.then(() => {
      holds--;
      drain();
    });
  }

  function drain() {
    while (holds === 0 && queue.length > 0) {
      const [next] = queue;
      const until = next.method && before(next.method, next.args[0]);
      next.method = undefined;
      if (until) hold(until);
      else send.apply(sender, queue.shift()?.args);
    }
  }

  sender[transport.send] = (/** @type {any[]} */ ...args) => {
    const method =
      typeof args[0] === "string" ? /"method":"([\w.]+)"/.exec(args[0].slice(0, HEAD_CHARS))?.[1] : undefined;
    if (method) isPassing = NEVER_HELD.test(method);
    if (isPassing) return send.apply(sender, args);
    queue.push({ args, method });
    drain();
    return true;
  };
  sender[transport.close] = (/** @type {any[]} */ ...args) => {
    for (const held of queue.splice(0)) send.apply(sender, held.args);
    return close.apply(sender, args);
  };
  gates.add(hold);
  transport.receiver.once("close", () => gates.delete(hold));
}

/**
 * Makes the function that tells the recorder what a command is about to do, and says what to wait for.
 * @type {(browser: Browser, transport: Transport) => (method: string, command: string) => Promise<void> | undefined}
 */
function watcher(browser, transport) {
  let limit = FIRST_HOLD_MS;
  let hasTyped = false;
  /** How often an element has been measured since the last input. More than once means that an action is retried. */
  let aims = 0;
  /** The sessions of the browser's own targets that have not been told to run. @type {Set<string> | undefined} */
  let ownSessions;

  /** @param {unknown} data from the browser */
  function noteOwnSessions(data) {
    if (!(typeof data === "string" || Buffer.isBuffer(data)) || !data.includes(OWN_TYPE)) return;
    for (const [, session] of String(data).matchAll(OWN_TARGET)) ownSessions?.add(session);
  }

  /** @param {object} request */
  function ask(request) {
    const until = recorder.ask({ ...request, browser }, limit);
    limit = HOLD_MS;
    return until;
  }

  /** @type {(method: string, params: any) => Promise<void> | undefined} */
  function beforeInput(method, { type, text, key }) {
    aims = 0;
    if (method === "Input.insertText" || ["mouseReleased", "keyUp", "touchEnd"].includes(type)) {
      recorder.tell({ op: "input", browser });
    }
    const maySubmit = method === "Page.navigate" || ["mousePressed", "touchStart"].includes(type) || key === "Enter";
    const mustRead = maySubmit && hasTyped;
    hasTyped = !maySubmit && (hasTyped || Boolean(text));
    return mustRead ? ask({ op: "typed" }) : undefined;
  }

  return (method, command) => {
    try {
      if (method === "Target.setAutoAttach" && !ownSessions) {
        ownSessions = new Set();
        transport.receiver.prependListener(transport.event, noteOwnSessions);
      }
      if (method === "Runtime.runIfWaitingForDebugger")
        return ownSessions?.delete(JSON.parse(command).sessionId) ? undefined : ask({ op: "target" });
      if (method.startsWith("Input.") || method === "Page.navigate")
        return beforeInput(method, JSON.parse(command).params);
      if (CLOSING.includes(method)) {
        const { browserContextId: context, targetId: target } = JSON.parse(command).params ?? {};
        return ask({ op: "closing", context, target });
      }
      if (method === "DOM.getContentQuads" && ++aims > 1) reportAim(browser, transport, JSON.parse(command).id);
    } catch {
      // A command that cannot be read goes out as it is.
    }
    return undefined;
  };
}

/**
 * Passes on where the element lies that the command `id` measures.
 * @type {(browser: Browser, transport: Transport, id: number) => void}
 */
function reportAim(browser, { receiver, event }, id) {
  const answer = new RegExp(`"id":${id},(?:"result":\\{"quads":\\[\\[([^\\]]+))?`);
  /** @param {unknown} data */
  function listen(data) {
    const found = answer.exec(String(data));
    if (!found) return;
    receiver.off(event, listen);
    if (!found[1]) return;
    const corners = found[1].split(",").map(Number);
    const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    recorder.tell({ op: "aiming", browser, area: [left, top, Math.max(...xs) - left, Math.max(...ys) - top] });
  }
  receiver.on(event, listen);
}

module.exports = { install };
