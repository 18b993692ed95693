// @ts-check
// One HTTP exchange as a `network` event. It is written when it starts and again as it advances,
// so a request that is never answered is on record too.
"use strict";

const { now, open } = require("../../../lib/journal/hooks/journal.cjs");
const attempts = require("../../../lib/runner/hooks/attempts.cjs");
const { ports } = require("../../../lib/runner/hooks/servers.cjs");

const MAX_BODY_BYTES = 64 * 1024;
const MAX_DECOMPRESSED_BYTES = 16 * 1024 * 1024;
const TRACE_HEADER = "X-Agent-Trace-Id";
/** What the test's tools say to a browser or its driver. */
const DRIVER_PATH = /\/json\/(?:version|list)\/?$/;
const DRIVER_HEADER = /^(?:upgrade:|user-agent: (?:selenium|webdriver)\/)/i;
const LOCAL_PORT = /^\w+:\/\/(?:localhost|127\.0\.0\.1|\[::1?\]|0\.0\.0\.0):(\d+)/;

const journal = open("http-client");
let exchanges = 0;

/** The start of a body. */
class Body {
  /** @type {Buffer[]} */
  chunks = [];
  size = 0;

  /** Copies, as the owner may reuse its buffer. @type {(chunk: unknown, encoding?: unknown) => void} */
  add(chunk, encoding) {
    const room = MAX_BODY_BYTES - this.size;
    if (room <= 0) return;
    let bytes;
    if (typeof chunk === "string") {
      bytes = Buffer.from(
        chunk.slice(0, room),
        typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8",
      );
    } else if (ArrayBuffer.isView(chunk)) {
      bytes = Buffer.from(new Uint8Array(chunk.buffer, chunk.byteOffset, Math.min(chunk.byteLength, room)));
    } else return;
    this.chunks.push(bytes);
    this.size += bytes.length;
  }

  /** @type {(headers: string[]) => { text?: string, missing?: string }} */
  read(headers) {
    if (this.size === 0) return {};
    const encoding = headers.find((header) => header.startsWith("content-encoding:"))?.split(":")[1];
    try {
      const bytes = decompress(Buffer.concat(this.chunks), encoding?.trim().toLowerCase()).subarray(0, MAX_BODY_BYTES);
      return bytes.includes(0) ? { missing: "binary" } : { text: bytes.toString() };
    } catch {
      return { missing: "it could not be decompressed" };
    }
  }
}

/** Takes a body that is cut short too. @type {(bytes: Buffer, encoding?: string) => Buffer} */
function decompress(bytes, encoding) {
  if (!encoding || encoding === "identity") return bytes;
  const zlib = require("node:zlib");
  const { BROTLI_OPERATION_FLUSH, Z_SYNC_FLUSH } = zlib.constants;
  const limit = { maxOutputLength: MAX_DECOMPRESSED_BYTES };
  if (encoding === "br") return zlib.brotliDecompressSync(bytes, { ...limit, finishFlush: BROTLI_OPERATION_FLUSH });
  if (encoding === "zstd") return /** @type {any} */ (zlib).zstdDecompressSync(bytes, limit);
  return zlib.unzipSync(bytes, { ...limit, finishFlush: Z_SYNC_FLUSH });
}

/** `name: value` lines from names and values in turn. @param {unknown[]} flat */
const headerLines = (flat) =>
  flat.flatMap((name, index) => (index % 2 ? [] : [`${String(name).toLowerCase()}: ${flat[index + 1]}`]));

class Exchange {
  id = String(++exchanges);
  time = now();
  attempt = attempts.current();
  sent = new Body();
  received = new Body();
  /** @type {number | undefined} */
  status;
  /** @type {string[]} */
  responseHeaders = [];
  over = false;
  isInjected = false;

  /** @param {{ worker: number, method: string, url: string, headers: string[] }} request */
  constructor(request) {
    this.request = request;
  }

  /** @type {(status: number, headers: unknown[]) => void} */
  respond(status, headers) {
    this.status = status;
    this.responseHeaders = headerLines(headers);
    this.write();
  }

  /** A test that checks only the status never reads to the end of a long body. @param {unknown} chunk */
  receive(chunk) {
    const before = this.received.size;
    this.received.add(chunk);
    if (this.received.size > 2 * before) this.write();
  }

  /** @param {any} [error] */
  finish(error) {
    if (this.over) return;
    this.over = true;
    // What breaks a request after its test has ended is the teardown: it stays unanswered.
    if (error && this.attempt && !attempts.isRunning(this.attempt)) return;
    this.write(error && (error.message || error.errors?.[0]?.message || error.code || String(error)));
  }

  /** The client has lost patience, or needs no more of the body: no failure of the exchange. */
  abandon() {
    this.over = true;
  }

  /** @param {string} [failure] */
  write(failure) {
    const { worker, method, url, headers } = this.request;
    const { status = 0 } = this;
    const body = this.received.read(this.responseHeaders);
    journal.event({
      kind: "network",
      id: this.id,
      time: this.time,
      level: failure || status >= 500 ? "error" : status >= 400 || !status ? "warn" : "info",
      text: body.text,
      attrs: {
        resource: "api",
        worker,
        attempt: this.attempt,
        method,
        url,
        status: this.status,
        failure,
        unanswered: !status && !failure,
        "duration-ms": status || failure ? Math.round(now() - this.time) : undefined,
        "request-header": headers,
        "response-header": this.responseHeaders,
        "request-body": this.sent.read(headers).text,
        "body-missing": body.missing,
        "in-process": this.isInjected || ports.has(Number(LOCAL_PORT.exec(this.request.url)?.[1])),
      },
    });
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

/** @param {number} worker */
const recorder = (worker) => ({
  quietly,
  traceHeader: TRACE_HEADER,
  traceId: process.env.GLASSBOX_TRACE_ID,
  /** @type {(method: string, url: string, headers: unknown[]) => Exchange | undefined} */
  start(method, url, flatHeaders) {
    const headers = headerLines(flatHeaders);
    if (method === "CONNECT" || DRIVER_PATH.test(url) || headers.some((line) => DRIVER_HEADER.test(line))) return;
    return new Exchange({ worker, method, url, headers });
  },
});

/** @typedef {ReturnType<typeof recorder>} Recorder */

module.exports = { recorder };
