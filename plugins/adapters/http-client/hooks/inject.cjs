// @ts-check
// Watches light-my-request, through which Fastify's `inject` calls an app without a socket.
"use strict";

const { whenLoaded } = require("../../../lib/runner/hooks/modules.cjs");

/** @param {import("./exchange.cjs").Recorder} recorder */
function watch({ quietly, start }) {
  /** @param {any} response that has just been made for its request */
  function follow(response) {
    const { method, url, headers, _lightMyRequest: options } = response.req;
    const exchange = start(method, `http://${headers.host}${url}`.replace(":80/", "/"), Object.entries(headers).flat());
    if (!exchange) return;
    exchange.isInjected = true;
    exchange.sent.add(options?.payload);
    exchange.write();
    const { write } = response;
    response.write = function (/** @type {unknown[]} */ ...args) {
      quietly(() => exchange.received.add(args[0], args[1]));
      return write.apply(this, args);
    };
    response.prependOnceListener("finish", () =>
      quietly(() => {
        exchange.respond(response.statusCode, Object.entries(response.getHeaders()).flat());
        exchange.finish();
      }),
    );
  }

  whenLoaded(/\/light-my-request\/lib\/response\.js$/, ({ exports: { prototype } }) => {
    const { assignSocket } = prototype;
    prototype.assignSocket = function (/** @type {unknown} */ socket) {
      quietly(() => follow(this));
      return assignSocket.call(this, socket);
    };
  });
}

module.exports = { watch };
