// @ts-check
// Writes what a server prints to the journal, with the time at which it was seen.
"use strict";

const { StringDecoder } = require("node:string_decoder");
const { now, open } = require("../../../lib/journal/hooks/journal.cjs");

/** Marks a process whose parent records its pipes. */
const RECORDED = "GLASSBOX_OUTPUT_RECORDED";

const journal = open("servers", true);
let streams = 0;

/** @type {(name: string) => (chunk: string | Uint8Array) => void} */
function stream(name) {
  const [decoder, id] = [new StringDecoder(), `${process.pid}.${require("node:worker_threads").threadId}.${++streams}`];
  return (chunk) => {
    const text = typeof chunk === "string" ? chunk : decoder.write(Buffer.from(chunk));
    if (text) journal.write({ name, stream: id, time: now(), text });
  };
}

module.exports = { RECORDED, journal, stream };
