// @ts-check
// Takes what the adapters added to the environment out of it again, so that tests and their children never see it.
"use strict";

const { readFileSync } = require("node:fs");
const { join } = require("node:path");

const SCRATCH = join(__dirname, "../../..");
/** Holds what `share` has replaced, as JSON. */
const SHARED = "GLASSBOX_HOOKS";
/** Tells a server that a test has lent it the hooks, which it hides again at once. */
const LENT = "GLASSBOX_HOOKS_LENT";

/**
 * @typedef {{ name: string, value: string, mode: string, separator: string, before: string | null }} Edit
 * @typedef {Record<string, string | undefined>} Variables
 */
/** In the order in which the host made them. @type {Edit[]} */
const edits = JSON.parse(readFileSync(join(SCRATCH, "hidden-edits.json"), "utf8"));
/** Also where no edit made it, a shim may have. @type {Edit} */
const preload = edits.find(({ name }) => name === "NODE_OPTIONS") ?? {
  name: "NODE_OPTIONS",
  value: readFileSync(join(SCRATCH, "lib/journal/node-option"), "utf8").trim(),
  mode: "append",
  separator: " ",
  before: null,
};
/** Before the program could change any. @type {Variables} */
const atStart = { ...process.env };
/** The variables as they were before `hide`, if they are hidden. @type {Variables | undefined} */
let hidden;

/** @type {(variables: Variables, name: string, value: string | null | undefined) => void} */
function assign(variables, name, value) {
  if (typeof value === "string") variables[name] = value;
  else delete variables[name];
}

/** Keeps what the command has made of the variable since. @type {(variables: Variables, edit: Edit) => void} */
function undo(variables, { name, value, mode, separator, before }) {
  const now = variables[name];
  if (now === value) assign(variables, name, mode === "set" || before === "" ? before : null);
  else if (now && mode !== "set") variables[name] = now.replace(separator + value, "").replace(value + separator, "");
}

/** Puts our part back into a list that has lost it. @type {(variables: Variables, edit: Edit) => void} */
function redo(variables, { name, value, mode, separator }) {
  const now = variables[name];
  if (mode === "set" || now?.includes(value)) return;
  variables[name] = !now ? value : mode === "append" ? now + separator + value : value + separator + now;
}

/** Sets a variable for a runner's workers, until `hide`. @type {(name: string, value: string) => void} */
function share(name, value) {
  const { env } = process;
  env[SHARED] = JSON.stringify({ [name]: env[name] ?? null, ...JSON.parse(env[SHARED] ?? "{}") });
  env[name] = value;
}

function hide() {
  if (hidden) return;
  const { env } = process;
  const shared = JSON.parse(env[SHARED] ?? "{}");
  const all = [...new Set([preload, ...edits])].reverse();
  const names = [SHARED, ...Object.keys(shared), ...all.map(({ name }) => name)];
  hidden = Object.fromEntries(names.map((name) => [name, env[name]]));
  for (const [name, before] of Object.entries(shared)) assign(env, name, before);
  delete env[SHARED];
  for (const edit of all) undo(env, edit);
}

/** For a program that has run tests in its own process, and may start another runner next. */
function reveal() {
  for (const [name, value] of Object.entries(hidden ?? {})) assign(process.env, name, value);
  hidden = undefined;
}

/** Those with which the process would have started without the hooks. */
function original() {
  const variables = { ...atStart, [SHARED]: undefined };
  for (const [name, before] of Object.entries(JSON.parse(atStart[SHARED] ?? "{}"))) assign(variables, name, before);
  for (const edit of [...new Set([preload, ...edits])].reverse()) undo(variables, edit);
  return variables;
}

const isHidden = () => hidden !== undefined;

/** For the variables of a server that a test starts. @param {Variables} variables */
function lend(variables) {
  for (const edit of edits.filter(({ name }) => name !== "PATH")) {
    if (edit.mode === "set") variables[edit.name] ??= edit.value;
    else redo(variables, edit);
  }
  variables[LENT] = "1";
}

const isLent = LENT in process.env;
if (isLent) {
  delete process.env[LENT];
  hide();
}

module.exports = { edits, hide, isHidden, isLent, lend, original, preload, redo, reveal, share, undo };
