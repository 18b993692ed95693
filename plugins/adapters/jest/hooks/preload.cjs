// @ts-check
// Waits for Jest's modules, which any script may load: `react-scripts`, `nx` and others embed it.

const JEST_MODULE =
  /\/(?:@jest\/(core|console)\/build\/index|@jest\/(core)\/build\/jest|jest-(runner|jasmine2)\/build\/index|jest-(circus)\/(?:build\/)?runner|jest-(cli)\/build\/run(?:_j|J)est)\.js$/;
/** @type {Record<string, string>} */
const HOOKS = { core: "main", runner: "main", cli: "main", jasmine2: "jasmine", circus: "worker", console: "worker" };

require("../../../lib/runner/hooks/modules.cjs").whenLoaded(JEST_MODULE, (loaded, match) => {
  const part = /** @type {string} */ (match.slice(1).find(Boolean));
  require(`./${HOOKS[part]}.cjs`)[part](loaded);
});
