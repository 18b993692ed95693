// @ts-check
// Appends to this thread's spool of HTTP calls, which the host reads and removes while the tests run.
// Each frame is on disk when the call returns, and no failure to write reaches the tests.
"use strict";

// Taken now, as tests mock `fs`.
const { closeSync, fstatSync, openSync, writeSync, writevSync } = require("node:fs");
const { join } = require("node:path");
const { now } = require("../../../lib/journal/hooks/journal.cjs");
const { stringify } = JSON;

const FILE_BYTES = 2 << 20;
/** The host removes a file that has not grown for twice as long. Bun's fake timers stop every clock. */
const IDLE_MS = process.versions.bun ? -Infinity : 500;

const name = join(
  __dirname,
  "../../../calls",
  `${process.pid}-${Math.floor(now())}-${require("node:worker_threads").threadId}`,
);
/** @type {number | undefined} */
let file;
let files = 0;
let size = 0;
let written = 0;

/** @type {(key: string, value: unknown) => unknown} */
const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value);

/** @param {number} time */
function currentFile(time) {
  if (file !== undefined && (size > FILE_BYTES || (time - written > IDLE_MS && fstatSync(file).nlink === 0))) {
    closeSync(file);
    file = undefined;
  }
  if (file === undefined) {
    file = openSync(`${name}.${files}`, "a", 0o600);
    files++;
    size = 0;
  }
  written = time;
  return file;
}

/**
 * @template {{ time: number }} Frame
 * @param {Frame} frame
 * @param {Uint8Array} [body] as many bytes as the frame announces
 */
function write(frame, body) {
  try {
    const text = stringify(frame);
    const line = `${text.includes("\\ud") ? stringify(frame, wellFormed) : text}\n`;
    const into = currentFile(frame.time);
    const bytes = body ? writevSync(into, [Buffer.from(line), body]) : writeSync(into, line);
    // Nothing can be read behind a frame that is cut short.
    size += bytes < line.length + (body?.length ?? 0) ? Infinity : bytes;
  } catch {
    // A full disk costs the evidence, not the test.
  }
}

module.exports = { write };
