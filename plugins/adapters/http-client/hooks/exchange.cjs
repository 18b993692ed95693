// @ts-check
// One HTTP exchange. Each step goes to the spool as it happens, so a request that is never answered is on record too.
"use strict";

const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { ports } = require("../../../lib/runner/hooks/servers.cjs");
const spool = require("./spool.cjs");

const MAX_BODY_BYTES = 64 * 1024;
/** Of an address, of all headers and of an error. The host takes a frame of over 1 MiB for damage. */
const MAX_TEXT_CHARS = 64 * 1024;
const MAX_DECOMPRESSED_BYTES = 16 * 1024 * 1024;
/** A request is of no test in particular if more run at once. */
const MOST_ATTEMPTS = 32;
const TRACE_HEADER = "X-Agent-Trace-Id";
/** What the test's tools say to a browser or its driver. */
const DRIVER_PATH = /\/json\/(?:version|list)\/?$/;
const DRIVER_HEADER = /^(?:upgrade:|user-agent: (?:selenium|webdriver)\/)/im;
const LOCAL_PORT = /^\w+:\/\/(?:localhost|127\.0\.0\.1|\[::1?\]|0\.0\.0\.0):(\d+)/;
/** The host decompresses the others. */
const OWN_ENCODING = /^content-encoding: *(br|zstd) *$/im;

const journal = open("http-client");
/** The running attempts that have made a request. @type {Set<string>} */
const callers = new Set();
/** @type {Set<string>} */
const failed = new Set();
let exchanges = 0;

/** @type {(chunk: unknown, encoding: unknown, most: number) => Uint8Array | undefined} */
function bytesOf(chunk, encoding, most) {
  if (chunk instanceof Uint8Array && chunk.length <= most) return chunk;
  if (ArrayBuffer.isView(chunk))
    return new Uint8Array(chunk.buffer, chunk.byteOffset, Math.min(chunk.byteLength, most));
  if (typeof chunk !== "string") return undefined;
  const known = typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8";
  return Buffer.from(chunk.slice(0, most), known).subarray(0, most);
}

/** Takes a body that is cut short too. @type {(bytes: Buffer, encoding: string) => Buffer | undefined} */
function decompress(bytes, encoding) {
  const zlib = /** @type {any} */ (require("node:zlib"));
  const limit = { maxOutputLength: MAX_DECOMPRESSED_BYTES };
  try {
    if (encoding === "zstd") return zlib.zstdDecompressSync(bytes, limit);
    return zlib.brotliDecompressSync(bytes, { ...limit, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH });
  } catch {
    return undefined;
  }
}

/** The start of a body. */
class Body {
  size = 0;
  /** So far, if this hook has to decompress it. @type {Buffer | undefined} */
  compressed;
  sizeWritten = 0;

  /** @param {string} headers */
  constructor(headers) {
    this.encoding = OWN_ENCODING.exec(headers)?.[1].toLowerCase();
  }

  /** Returns the bytes that can be written as they are. @type {(chunk: unknown, encoding?: unknown) => Uint8Array | undefined} */
  add(chunk, encoding) {
    const bytes = bytesOf(chunk, encoding, MAX_BODY_BYTES - this.size);
    if (!bytes?.length) return undefined;
    this.size += bytes.length;
    if (!this.encoding) return bytes;
    this.compressed = Buffer.concat(this.compressed ? [this.compressed, bytes] : [bytes]);
    return undefined;
  }

  /** All of it anew, once it has doubled: a test that checks only the status never reads to the end. @param {boolean} isWhole */
  decompressed(isWhole) {
    if (!this.compressed || !this.encoding || this.size <= (isWhole ? 1 : 2) * this.sizeWritten) return undefined;
    this.sizeWritten = this.size;
    return decompress(this.compressed, this.encoding)?.subarray(0, MAX_BODY_BYTES);
  }
}

/** `name: value` lines, from names and values in turn or from an object. @param {unknown[] | Record<string, unknown>} headers */
function headerLines(headers) {
  let lines = "";
  if (Array.isArray(headers))
    for (let at = 0; at < headers.length; at += 2) lines += `${headers[at]}: ${headers[at + 1]}\n`;
  else for (const name of Object.keys(headers)) lines += `${name}: ${headers[name]}\n`;
  return lines.slice(0, MAX_TEXT_CHARS);
}

class Exchange {
  id = ++exchanges;
  over = false;
  /** Of its last frame. */
  time = now();
  /** @type {Body | undefined} */
  received;

  /** @param {{ worker: number, method: string, url: string, headers: string, attempts: string[], inProcess: boolean }} request */
  constructor(request) {
    this.attempt = request.attempts.length === 1 ? request.attempts[0] : undefined;
    this.sent = new Body(request.headers);
    spool.write({ id: this.id, time: this.time, request });
  }

  /** @type {(chunk: unknown, encoding?: unknown) => void} */
  send(chunk, encoding) {
    if (chunk) this.write("sent", this.sent, this.sent.add(chunk, encoding), true);
  }

  /** @type {(status: number, headers: unknown[] | Record<string, unknown>) => void} */
  respond(status, headers) {
    const lines = headerLines(headers);
    this.received ??= new Body(lines);
    spool.write({ id: this.id, time: (this.time = now()), status, headers: lines });
  }

  /** @type {(chunk: unknown, encoding?: unknown) => void} */
  receive(chunk, encoding) {
    if (this.received) this.write("received", this.received, this.received.add(chunk, encoding), false);
  }

  /** @param {any} [error] */
  finish(error) {
    if (this.over) return;
    this.over = true;
    // What breaks a request after its test has ended is the teardown: it stays unanswered.
    if (error && this.attempt && !attempts.isRunning(this.attempt)) return;
    if (this.received) this.write("received", this.received, undefined, true);
    if (error) this.fail(error.message || error.errors?.[0]?.message || error.code || String(error));
    else if (now() - this.time >= 1) spool.write({ id: this.id, time: now() });
  }

  /** @param {unknown} failure */
  fail(failure) {
    spool.write({ id: this.id, time: now(), failure: String(failure).slice(0, MAX_TEXT_CHARS) });
  }

  /** The client has lost patience, or needs no more of the body: no failure of the exchange. */
  abandon() {
    this.over = true;
  }

  /** @type {(part: "sent" | "received", body: Body, plain: Uint8Array | undefined, isWhole: boolean) => void} */
  write(part, body, plain, isWhole) {
    const bytes = plain ?? body.decompressed(isWhole);
    if (!bytes) return;
    spool.write({ id: this.id, time: (this.time = now()), body: part, bytes: bytes.length, decoded: !plain }, bytes);
  }
}

/** Runs a piece of recording, whose failure must not reach the test. @param {() => void} work */
function quietly(work) {
  try {
    work();
  } catch (error) {
    journal.warning(`an HTTP call could not be recorded: ${error}`);
  }
}

/** @type {NodeJS.EventEmitter} */ (process)
  .on("glassbox:failure", (attempt) => failed.add(attempt))
  .on("glassbox:end", (attempt, isSurelyFailed) => {
    const hasFailed = failed.delete(attempt) || isSurelyFailed;
    if (callers.delete(attempt) && !hasFailed) spool.write({ time: now(), passed: attempt });
  });

/** @param {number} worker @param {() => string[]} [running] the keys of the attempts that run */
const recorder = (worker, running = attempts.all) => ({
  quietly,
  together: spool.together,
  traceHeader: TRACE_HEADER,
  traceId: process.env.GLASSBOX_TRACE_ID,
  /** @type {(method: string, url: string, headers: unknown[] | Record<string, unknown>, isInjected?: boolean) => Exchange | undefined} */
  start(method, url, given, isInjected) {
    const headers = headerLines(given);
    if (method === "CONNECT" || DRIVER_PATH.test(url) || DRIVER_HEADER.test(headers)) return undefined;
    const all = running();
    const keys = all.length > MOST_ATTEMPTS ? [] : all;
    for (const key of keys) callers.add(key);
    const inProcess = isInjected || (ports.size > 0 && ports.has(Number(LOCAL_PORT.exec(url)?.[1])));
    return new Exchange({ worker, method, url: url.slice(0, MAX_TEXT_CHARS), headers, attempts: keys, inProcess });
  },
});

/** @typedef {ReturnType<typeof recorder>} Recorder */

module.exports = { recorder };
