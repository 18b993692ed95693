// @ts-check
// Tells Vitest's main process and its workers from all other processes.

const { GLASSBOX_IN_TEST, GLASSBOX_VITEST } = process.env;
const script = process.argv[1] ?? "";

if (!GLASSBOX_IN_TEST) {
  if (/\/vitest(?:\.mjs|\/dist\/cli\.js)?$/.test(script) && require("node:worker_threads").isMainThread) {
    require("./main.cjs").install(script);
  } else if (GLASSBOX_VITEST) require("./worker.cjs").install(JSON.parse(GLASSBOX_VITEST));
}
