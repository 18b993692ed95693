// @ts-check
// Runs each adapter's preload. The hooks' modules are loaded here and not by Node's `require`, so that tools which hook
// it (nyc, Babel, Yarn PnP) never meet them. They are named like Node's own, which coverage tools and stacks skip.
"use strict";

const { readdirSync, readFileSync } = require("node:fs");
const Module = /** @type {any} */ (require("node:module"));
const { dirname, join, relative } = require("node:path");

const SCRATCH = join(__dirname, "../../..");
const { _compile: compile, require: requireOther } = Module.prototype;

/** @type {Map<string, { exports: any }>} */
const loaded = new Map();

/** @param {string} file */
function load(file) {
  let hook = loaded.get(file);
  if (!hook) {
    const fresh = new Module(file);
    fresh.filename = file;
    fresh.require = (/** @type {string} */ name) =>
      name.startsWith(".") ? load(join(dirname(file), name)) : requireOther.call(fresh, name);
    const source = readFileSync(file, "utf8");
    loaded.set(file, (hook = fresh));
    const name = `node:internal/preload/${relative(SCRATCH, file)}`;
    compile.call(fresh, `"use strict"; __dirname = ${JSON.stringify(dirname(file))}; ${source}`, name);
  }
  return hook?.exports;
}

/** @param {string} file */
function run(file) {
  try {
    load(file);
  } catch {
    // The adapter says that its hook never reported.
  }
}

const environment = load(join(__dirname, "environment.cjs"));
if (/\/(?:\.bin|next\/dist\/bin)\/next$/.test(process.argv[1] ?? "")) {
  // Next.js rewrites NODE_OPTIONS for its workers, and keeps a single `--require`: that must be the user's.
  environment.hide();
} else {
  run(join(__dirname, "children.cjs"));
  const adapters = join(SCRATCH, "adapters");
  for (const name of readdirSync(adapters)) run(join(adapters, name, "hooks/preload.cjs"));
}
//# sourceURL=node:internal/preload/loader
