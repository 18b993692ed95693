// @ts-check
// Looks at what a process prints. The bytes go on unchanged.
"use strict";

/** @param {(chunk: string | Uint8Array, descriptor: number) => void} observe */
function watchOutput(observe) {
  [process.stdout, process.stderr].forEach((stream, index) => {
    stream.write = new Proxy(stream.write, {
      apply(write, self, args) {
        if (typeof args[0] === "string" || args[0] instanceof Uint8Array) observe(args[0], index + 1);
        return Reflect.apply(write, self, args);
      },
    });
  });
}

module.exports = { watchOutput };
