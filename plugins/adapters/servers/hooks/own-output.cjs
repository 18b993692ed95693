// @ts-check
// Within a server: records what it prints from the moment it listens, wherever that goes, and the local ports that it uses.
"use strict";

const fs = require("node:fs");
const { basename } = require("node:path");
const { getEnvironmentData, setEnvironmentData } = require("node:worker_threads");
const { whenServing } = require("../../../lib/runner/hooks/servers.cjs");

const SHARED = "glassbox:server";
const LOOPBACK = /^(?:::ffff:)?127\.|^::1$/;

/** Loggers such as pino write to the descriptors themselves. @param {(chunk: any, descriptor: number) => void} record */
function watchDescriptors(record) {
  for (const name of /** @type {const} */ (["write", "writeSync"])) {
    /** @type {any} */ (fs)[name] = new Proxy(fs[name], {
      apply(write, self, args) {
        const result = Reflect.apply(write, self, args);
        const [descriptor, data] = args;
        if ((descriptor === 1 || descriptor === 2) && (typeof data === "string" || data instanceof Uint8Array)) {
          // What a full pipe has not taken is written again.
          record(name === "writeSync" ? Buffer.from(data).subarray(0, result) : data, descriptor);
        }
        return result;
      },
    });
  }
}

/**
 * To ask for a pipe's stream would make the pipe non-blocking, and `writeSync` fail on it. So there the class is watched.
 * @param {(chunk: any, descriptor: number) => void} record
 */
function watchStreams(record) {
  /** @param {any} target */
  const watch = (target) =>
    (target.write = new Proxy(target.write, {
      apply(write, self, args) {
        if (self?._isStdio && (typeof args[0] === "string" || args[0] instanceof Uint8Array)) record(args[0], self.fd);
        return Reflect.apply(write, self, args);
      },
    }));
  const { Socket } = require("node:net");
  for (const [index, name] of /** @type {const} */ (["stdout", "stderr"]).entries()) {
    const file = fs.fstatSync(index + 1);
    if (!file.isFIFO() && !file.isSocket() && !(process[name] instanceof Socket)) watch(process[name]);
  }
  watch(Socket.prototype);
}

/** @param {string} name */
function recorder(name) {
  const { RECORDED, stream } = require("./log.cjs");
  const isTaken = (/** @type {number} */ descriptor) => RECORDED in process.env && fs.fstatSync(descriptor).isSocket();
  const streams = [1, 2].map((descriptor) => (isTaken(descriptor) ? undefined : stream(name)));
  return (/** @type {string | Uint8Array} */ chunk, /** @type {number} */ descriptor) =>
    streams[descriptor - 1]?.(chunk);
}

/** @param {string} name */
function record(name) {
  const write = recorder(name);
  // First, so that the streams which it makes keep the descriptors' own functions.
  watchStreams(write);
  watchDescriptors(write);
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") === 0) write(`${require("node:util").inspect(error)}\n`, 2);
  });
}

/** A dev server passes requests on to the real backend, and a backend has a database. */
function noteUpstreams() {
  const seen = new Set();
  require("node:diagnostics_channel").subscribe("net.client.socket", (/** @type {any} */ { socket }) =>
    socket.once("connect", () => {
      const { remoteAddress, remotePort: upstream } = socket;
      if (LOOPBACK.test(remoteAddress) && !seen.has(upstream)) require("./log.cjs").journal.write({ upstream });
      seen.add(upstream);
    }),
  );
}

function watchProcess() {
  const shared = { name: basename(process.argv[1] ?? "node"), isServing: new Int32Array(new SharedArrayBuffer(4)) };
  setEnvironmentData(SHARED, shared);
  whenServing((port) => {
    require("./log.cjs").journal.write({ port });
    if (Atomics.exchange(shared.isServing, 0, 1) === 1) return;
    record(shared.name);
    noteUpstreams();
  });
}

/** pino's transports print from a thread. */
function watchLoggerThread() {
  const { name, isServing } = /** @type {any} */ (getEnvironmentData(SHARED));
  const write = recorder(name);
  watchDescriptors((chunk, descriptor) => Atomics.load(isServing, 0) && write(chunk, descriptor));
}

module.exports = { watchLoggerThread, watchProcess };
