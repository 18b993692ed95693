// @ts-check
// Watches `fetch` and undici through their diagnostics channels.
"use strict";

const { subscribe } = require("node:diagnostics_channel");

const GAVE_UP = ["AbortError", "TimeoutError"];

/** @typedef {NonNullable<ReturnType<import("./exchange.cjs").Recorder["start"]>>} Exchange */

/** Before undici 6 they are one text. @type {(headers: string | unknown[]) => unknown[]} */
const flatHeaders = (headers) =>
  typeof headers === "string" ? [...headers.matchAll(/^(.+?): (.*)$/gm)].flatMap((match) => match.slice(1)) : headers;

/** @param {import("./exchange.cjs").Recorder} recorder */
function watch({ quietly, start, traceHeader, traceId }) {
  /** @type {WeakMap<object, Exchange>} */
  const exchanges = new WeakMap();

  /** @type {(name: string, handle: (exchange: Exchange, message: any) => void) => void} */
  function on(name, handle) {
    subscribe(`undici:request:${name}`, (/** @type {any} */ message) => {
      const exchange = exchanges.get(message.request);
      if (exchange) quietly(() => handle(exchange, message));
    });
  }

  /**
   * Chunks have channels only from undici 7.11, so they are taken from the request's method where it has one.
   * @type {(channel: string, method: string, take: (exchange: Exchange, chunk: unknown) => void) =>
   *   (request: any, exchange: Exchange) => void}
   */
  function chunks(channel, method, take) {
    on(channel, (exchange, { request, chunk }) => Object.hasOwn(request, method) || take(exchange, chunk));
    return (request, exchange) => {
      const original = request[method];
      if (!original) return;
      request[method] = (/** @type {unknown} */ chunk) => {
        quietly(() => take(exchange, chunk));
        return original.call(request, chunk);
      };
    };
  }

  const isTraceHeader = (/** @type {unknown} */ name) => `${name}`.toLowerCase() === traceHeader.toLowerCase();
  /** Parsing a URL is slow, and most requests go where the last one went. */
  let last = { given: undefined, origin: "" };
  const taps = [
    chunks("bodyChunkSent", "onBodySent", (exchange, chunk) => exchange.send(chunk)),
    chunks("bodyChunkReceived", "onData", (exchange, chunk) => exchange.receive(chunk)),
  ];
  subscribe("undici:request:create", (/** @type {any} */ { request }) =>
    quietly(() => {
      if (request.upgrade) return;
      if (traceId && !flatHeaders(request.headers).some(isTraceHeader)) request.addHeader(traceHeader, traceId);
      if (request.origin !== last.given) last = { given: request.origin, origin: new URL(request.origin).origin };
      const url = request.path.startsWith("/") ? last.origin + request.path : request.path;
      const exchange = start(request.method, url, flatHeaders(request.headers));
      if (!exchange) return;
      exchanges.set(request, exchange);
      for (const tap of taps) tap(request, exchange);
    }),
  );
  on("headers", (exchange, { response }) => exchange.respond(response.statusCode, response.headers));
  on("trailers", (exchange) => exchange.finish());
  on("error", (exchange, { error }) => (GAVE_UP.includes(error?.name) ? exchange.abandon() : exchange.finish(error)));
}

module.exports = { watch };
