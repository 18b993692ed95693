// @ts-check
// Waits for a Chromium to be started or connected to. Until then it loads nothing and patches nothing shared.

const { subscribe } = require("node:diagnostics_channel");

/** @type {(hook: "launched" | "connect", ...values: unknown[]) => any} */
function tap(hook, ...values) {
  try {
    return process.env.GLASSBOX_RECORDER && Reflect.apply(require("./tap.cjs")[hook], undefined, values);
  } catch {
    return undefined;
  }
}

subscribe("child_process", (/** @type {any} */ { process: child }) => {
  /** @param {{ args?: string[] }} options */
  function spawn(options) {
    delete child.spawn;
    const result = child.spawn(options);
    const isBrowser = options?.args?.some((argument) => String(argument).startsWith("--remote-debugging-p"));
    if (isBrowser) tap("launched", child, options.args);
    return result;
  }
  Object.defineProperty(child, "spawn", { value: spawn, configurable: true, writable: true });
});

subscribe("http.client.request.start", (/** @type {any} */ { request }) => {
  if (request.path?.startsWith("/devtools/browser") && request.listenerCount("upgrade")) {
    request.once("upgrade", (/** @type {unknown} */ _, /** @type {unknown} */ socket) => tap("connect", socket));
  }
});
