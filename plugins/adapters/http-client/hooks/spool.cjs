// @ts-check
// Appends to this thread's spool of HTTP calls, which the host reads and removes while the tests run.
// Each frame is on disk when the call returns, and no failure to write reaches the tests.
"use strict";

// Taken now, as tests mock `fs`.
const { closeSync, fstatSync, openSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { now } = require("../../../lib/journal/hooks/journal.cjs");
const { stringify } = JSON;

const FILE_BYTES = 2 << 20;
const MAX_BYTES_PER_CHAR = 3;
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
/** The frames that are about to be written, and the time of the last. */
let [buffer, used, latest] = [Buffer.alloc(0), 0, 0];
let isGathering = false;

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
    const most = MAX_BYTES_PER_CHAR * line.length + (body?.length ?? 0);
    if (buffer.length - used < most) buffer = Buffer.concat([buffer.subarray(0, used)], 2 * (used + most));
    used += buffer.write(line, used);
    if (body) buffer.set(body, used);
    used += body?.length ?? 0;
    latest = frame.time;
  } catch {
    // A frame that cannot be spelt is left out.
  }
  if (!isGathering) flush();
}

function flush() {
  try {
    const bytes = used && writeSync(currentFile(latest), buffer, 0, used);
    // Nothing can be read behind a frame that is cut short.
    size += bytes < used ? Infinity : bytes;
  } catch {
    // A full disk costs the evidence, not the test.
  }
  used = 0;
}

/** Writes the frames of `work` at once, which must run none of the user's code. @param {() => void} work */
function together(work) {
  isGathering = true;
  try {
    work();
  } finally {
    isGathering = false;
    flush();
  }
}

module.exports = { together, write };
