// @ts-check
// Watches `http` and `https` requests. It adds no listener and reads no stream, as either changes
// what Node does with a response: it looks at what passes through `write`, `emit` and `push`.
"use strict";

const { ClientRequest } = require("node:http");

/** @typedef {NonNullable<ReturnType<import("./exchange.cjs").Recorder["start"]>>} Exchange */

/** @param {import("./exchange.cjs").Recorder} recorder */
function watch({ quietly, together, start, traceHeader, traceId }) {
  /** @type {WeakMap<ClientRequest, Exchange | undefined>} */
  const exchanges = new WeakMap();

  /** @param {ClientRequest} request */
  function exchangeOf(request) {
    if (!exchanges.has(request)) {
      if (traceId && !request.headersSent && !request.hasHeader(traceHeader)) request.setHeader(traceHeader, traceId);
      const origin = `${request.protocol}//${request.getHeader("host") ?? request.host}`;
      const url = request.path.startsWith("/") ? origin + request.path : request.path;
      exchanges.set(request, start(request.method, url, request.getHeaders()));
    }
    return exchanges.get(request);
  }

  /** @type {(exchange: Exchange, response: import("node:http").IncomingMessage) => void} */
  function follow(exchange, response) {
    exchange.respond(response.statusCode ?? 0, response.rawHeaders);
    before(response, "push", (_, chunk) => (chunk === null ? exchange.finish() : exchange.receive(chunk)));
    before(response, "destroy", (_, error) => exchange.finish(response.complete ? undefined : error));
  }

  /** @type {(target: any, method: string, observe: (self: any, ...args: any[]) => void) => void} */
  function before(target, method, observe) {
    const inherited = Object.getPrototypeOf(target);
    const own = Object.hasOwn(target, method) && target[method];
    /** @this {unknown} @param {unknown[]} args */
    function value(...args) {
      quietly(() => observe(this, ...args));
      return (own || inherited[method]).apply(this, args);
    }
    Object.defineProperty(target, method, { value, writable: true, configurable: true });
  }

  const requests = ClientRequest.prototype;
  before(requests, "flushHeaders", exchangeOf);
  before(requests, "write", (request, chunk, encoding) => exchangeOf(request)?.send(chunk, encoding));
  before(requests, "end", (request, chunk, encoding) => {
    if (!request.writableEnded) together(() => exchangeOf(request)?.send(chunk, encoding));
  });
  before(requests, "destroy", (request) => request.res || exchanges.get(request)?.abandon());
  before(requests, "emit", (request, event, argument) => {
    const exchange = exchanges.get(request);
    if (exchange && event === "response") follow(exchange, argument);
    else if (event === "error") exchange?.finish(argument);
  });
}

module.exports = { watch };
