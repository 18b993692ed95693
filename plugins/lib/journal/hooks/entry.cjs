// @ts-check
// The one file that NODE_OPTIONS names. It outlasts the run and any user can read it, since Node dies of a preload that
// it cannot load. It does nothing unless the run's own hooks can work here. Every Node must parse it: keep to ES5.
"use strict";

var OLDEST_NODE = 16;

/** The run's scratch folder. Where a tool passes on only NODE_OPTIONS, the option's path has it. */
function scratchFolder() {
  var option = /\/run(\+2F[^/]*)\/\.\.\/preload-/.exec(process.env.NODE_OPTIONS || "");
  return option && (process.env.GLASSBOX_SCRATCH || decodeURIComponent(option[1].replace(/\+/g, "%")));
}

function start() {
  var versions = process.versions;
  if (parseInt(versions.node, 10) < OLDEST_NODE || versions.deno || versions.bun || versions.electron) return;
  var scratch = !process.permission && scratchFolder();
  if (!scratch || !process.geteuid) return;
  var fs = require("fs");
  // Another user may have made a folder in the place of one that is gone.
  var folder = fs.lstatSync(scratch);
  if (!folder.isDirectory() || folder.uid !== process.geteuid()) return;
  var Module = /** @type {any} */ (module.constructor);
  var loader = new Module(scratch + "/lib/journal/hooks/loader.cjs");
  loader._compile(fs.readFileSync(loader.id, "utf8"), loader.id);
}

try {
  start();
} catch (error) {
  // The command runs as it would have.
  void error;
}
//# sourceURL=node:internal/preload/entry
