// @ts-check
// Records the calls of Bun's own `fetch`, with the recorder of the adapter `http-client`.
"use strict";

/** A copy of a longer body, or of one that may never end, would hold memory and the connection. */
const MAX_COPIED_BYTES = 1 << 20;
const { Headers, Request } = globalThis;

/** @typedef {import("../../http-client/hooks/exchange.cjs").Recorder} Recorder */
/** @typedef {NonNullable<ReturnType<Recorder["start"]>>} Exchange */

/** Null without that adapter. @type {Recorder | null | undefined} */
let recorder;

/** @param {() => string | undefined} attempt */
function loadRecorder(attempt) {
  try {
    return require("../../http-client/hooks/exchange.cjs").recorder(process.pid, () => [attempt() ?? []].flat());
  } catch {
    return null;
  }
}

/** May add the trace header to `args`. @type {(recorder: Recorder, args: any[]) => Exchange | undefined} */
function start({ start, traceHeader, traceId }, args) {
  const [input, init] = args;
  const request = input instanceof Request ? input : undefined;
  const url = request?.url ?? String(input);
  if (!/^https?:/.test(url)) return undefined;
  const headers = new Headers(init?.headers ?? request?.headers);
  if (traceId && !headers.has(traceHeader)) {
    headers.set(traceHeader, traceId);
    args[1] = { ...init, headers };
  }
  const exchange = start(String(init?.method ?? request?.method ?? "GET").toUpperCase(), url, [...headers].flat());
  exchange?.send(init?.body instanceof URLSearchParams ? String(init.body) : init?.body);
  return exchange;
}

/** @type {(exchange: Exchange, response: Response) => Promise<void>} */
async function respond(exchange, response) {
  const { headers, status } = response;
  // Bun has decompressed the body.
  exchange.respond(status, [...headers].filter(([name]) => name !== "content-encoding").flat());
  const length = headers.get("content-length");
  if (length === null ? status < 400 : Number(length) > MAX_COPIED_BYTES) return;
  exchange.receive(new Uint8Array(await response.clone().arrayBuffer()));
  exchange.finish();
}

/** @type {(attempt: () => string | undefined, reportVariables: () => void) => void} */
function watch(attempt, reportVariables) {
  const original = globalThis.fetch;
  // A preload of the user's has put a mock there, which tests may know by its identity.
  if ("mock" in original || !String(original).includes("[native code]")) return;

  /** @param {[any, any?]} args */
  function fetch(...args) {
    /** @type {Exchange | undefined} */
    let exchange;
    if (recorder === undefined) recorder = loadRecorder(attempt);
    recorder?.quietly(() => {
      reportVariables();
      exchange = start(/** @type {Recorder} */ (recorder), args);
    });
    const [recorded, promise] = [exchange, original(...args)];
    if (!recorded) return promise;
    return promise.then(
      (response) => {
        respond(recorded, response).catch(() => {});
        return response;
      },
      (error) => {
        // What breaks a request after its test has ended is the teardown: it stays unanswered.
        if (recorded.attempt === attempt()) recorder?.quietly(() => recorded.fail(error?.message ?? String(error)));
        throw error;
      },
    );
  }
  globalThis.fetch = Object.assign(fetch, { preconnect: /** @type {any} */ (original).preconnect });
}

module.exports = { watch };
