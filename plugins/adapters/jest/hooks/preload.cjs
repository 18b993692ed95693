// @ts-check
// Waits for Jest's modules, which any script may load: `react-scripts`, `nx` and others embed it.

const JEST_MODULE =
  /\/(?:@jest\/(core|console)\/build\/index|@jest\/(core)\/build\/jest|jest-(runner)\/build\/index|jest-(circus)\/(?:build\/)?runner)\.js$/;

const modules = /** @type {any} */ (require("node:module")).prototype;
const { load } = modules;
modules.load = function (/** @type {string} */ file) {
  const result = load.call(this, file);
  const part = file.includes("jest") && JEST_MODULE.exec(file)?.slice(1).find(Boolean);
  try {
    if (part) require(part === "core" || part === "runner" ? "./main.cjs" : "./worker.cjs")[part](this);
  } catch {
    // Jest runs as it would have, and the adapter says that its hook never reported.
  }
  return result;
};
