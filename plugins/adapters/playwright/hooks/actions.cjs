// @ts-check
// Turns the steps of one attempt into `action` events.
// No typed text is ever part of one: from here, a password field looks like any other.
"use strict";

const { now } = require("../../../lib/journal/hooks/journal.cjs");

/** Past this many in an attempt, only the ones that fail are written. */
const MAX_ACTIONS = 1000;
/** Older versions append the locator to the title, where newer ones have a subtitle. */
const TYPING = /^(Fill|Type|Insert) "(.*?)"(?: ((?:locator|frameLocator|getBy\w+)\(.*))?$/s;
const SECRET_FIELD = /pass(?:word|code|phrase|wd)|\bpwd?\b|secret|token|api.?key/i;

/** `click getByRole('button')` @param {any} step */
function describe(step) {
  const typing = step.category === "pw:api" && /^(Fill|Type|Insert) "/.exec(step.title);
  if (typing) {
    const [, , typed, locator = step.subtitle ?? ""] = TYPING.exec(step.title) ?? [];
    const secret = SECRET_FIELD.test(locator) && (step.params?.value ?? step.params?.text ?? typed);
    return { text: `${typing[1].toLowerCase()} ${locator}`.trim(), secret };
  }
  const title = step.title
    .replace(/^(Press|Key down|Key up) "."/u, "$1 a key")
    .replace(/^Expect "(.*?)"/, "expect $1")
    .replace(/^[A-Z](?=[a-z])/, (/** @type {string} */ initial) => initial.toLowerCase());
  return { text: step.subtitle ? `${title} ${step.subtitle}` : title };
}

/** Playwright's own fixtures also make calls, from no place in the user's code. @param {any} step */
const isAction = (step) => ["pw:api", "expect"].includes(step.category) && Boolean(step.location);

/** An assertion on a plain value says nothing until it fails. @param {any} step */
const isRoutine = (step) => step.category === "expect" && !step.subtitle && /^Expect "[^"]*"$/.test(step.title);

class Actions {
  /** The steps in flight, with the ids of their events. @type {Map<any, string>} */
  open = new Map();
  /** The steps that were in flight when the test's body was over, with that time. @type {Map<any, number>} */
  unfinished = new Map();
  count = 0;
  isBodyOver = false;

  /**
   * @param {ReturnType<typeof import("../../../lib/journal/hooks/journal.cjs").open>} journal
   * @param {string} attempt
   */
  constructor(journal, attempt) {
    this.journal = journal;
    this.attempt = attempt;
  }

  /** Written at once, as unfinished, so that a killed run shows what it was doing. @param {any} step */
  begin(step) {
    if (step.title === "After Hooks") {
      this.isBodyOver = true;
      for (const open of this.open.keys()) this.unfinished.set(open, now());
    }
    if (!isAction(step)) return;
    // Tidying up would stand in the story between a failure and its evidence.
    const isWritten = !isRoutine(step) && !this.isBodyOver && ++this.count <= MAX_ACTIONS;
    this.open.set(step, isWritten ? `${this.attempt}/${this.count}` : "");
    if (isWritten) this.write(step, { unfinished: true });
  }

  /** @param {any} step */
  end(step) {
    const cutAt = this.unfinished.get(step);
    if (this.open.get(step) || (this.open.has(step) && step.error)) {
      const duration = cutAt ? Math.round(cutAt - step.startTime.getTime()) : step.duration;
      this.write(step, { "duration-ms": duration, failed: Boolean(step.error), unfinished: Boolean(cutAt) });
    }
    this.open.delete(step);
  }

  /** @param {any} step @param {{ "duration-ms"?: number, failed?: boolean, unfinished: boolean }} state */
  write(step, state) {
    const { text, secret } = describe(step);
    this.journal.event({
      kind: "action",
      id: this.open.get(step),
      time: step.startTime.getTime(),
      level: state.failed ? "error" : state.unfinished ? "warn" : "info",
      text,
      attrs: {
        ...state,
        attempt: this.attempt,
        location: `${step.location.file}:${step.location.line}`,
        secret: secret || undefined,
      },
    });
  }

  /** The last action that was still going on when the test's time ran out, as an error with its call log. */
  cutShort() {
    const step = [...this.unfinished.keys()].at(-1);
    if (!step) return undefined;
    const callLog = step.error?.message?.match(/\nCall log:.*/s)?.[0] ?? "";
    return { location: step.location, error: { message: `It was still in: ${describe(step).text}${callLog}` } };
  }
}

module.exports = { Actions };
