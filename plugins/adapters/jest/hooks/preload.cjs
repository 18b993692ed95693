// @ts-check
// Waits for Jest's modules, which any script may load: `react-scripts`, `nx` and others embed it.

const JEST_MODULE =
  /\/(?:@jest\/(core|console)\/build\/index|@jest\/(core)\/build\/jest|jest-(runner)\/build\/index|jest-(circus)\/(?:build\/)?runner)\.js$/;

require("../../../lib/runner/hooks/modules.cjs").whenLoaded(JEST_MODULE, (loaded, match) => {
  const part = /** @type {string} */ (match.slice(1).find(Boolean));
  require(part === "core" || part === "runner" ? "./main.cjs" : "./worker.cjs")[part](loaded);
});
