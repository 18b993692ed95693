// @ts-check
// Watches light-my-request, through which Fastify's `inject` calls an app without a socket.
"use strict";

const { whenLoaded } = require("../../../lib/runner/hooks/modules.cjs");

/** @param {import("./exchange.cjs").Recorder} recorder */
function watch({ quietly, start }) {
  /** @param {any} response that has just been made for its request */
  function follow(response) {
    const { method, url, headers, _lightMyRequest: options } = response.req;
    const exchange = start(method, `http://${headers.host}${url}`.replace(":80/", "/"), headers, true);
    if (!exchange) return;
    exchange.send(options?.payload);
    const respond = () => exchange.respond(response.statusCode, response.getHeaders());
    const { write } = response;
    response.write = function (/** @type {unknown[]} */ ...args) {
      quietly(() => {
        if (!exchange.received) respond();
        exchange.receive(args[0], args[1]);
      });
      return write.apply(this, args);
    };
    response.prependOnceListener("finish", () =>
      quietly(() => {
        respond();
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
