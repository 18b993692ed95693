// @ts-check
// The one file that BUN_OPTIONS names. It outlasts the run and any user can read it, since Bun dies of a preload that it
// cannot find. It does nothing outside `bun test`, and evaluates the hooks itself, so that coverage does not count them.
"use strict";

/** @type {Map<string, { exports: any }>} */
const loaded = new Map();

/** @param {string} file */
function load(file) {
  const { dirname, join } = require("node:path");
  let hook = loaded.get(file);
  if (!hook) {
    const source = require("node:fs").readFileSync(file, "utf8");
    const folder = dirname(file);
    const near = (/** @type {string} */ name) => (name.startsWith(".") ? load(join(folder, name)) : require(name));
    loaded.set(file, (hook = { exports: {} }));
    new Function("module", "require", "__dirname", source)(hook, near, folder);
  }
  return hook.exports;
}

function start() {
  const scratch = process.env.GLASSBOX_SCRATCH;
  if (!scratch) return;
  // Another user may have made a folder in the place of one that is gone.
  const folder = require("node:fs").lstatSync(scratch);
  if (folder.isDirectory() && folder.uid === process.geteuid?.()) load(`${scratch}/adapters/bun/hooks/main.cjs`);
}

try {
  start();
} catch {
  // The command runs as it would have.
}
