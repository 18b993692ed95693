// @ts-check
// The start of every preload.
"use strict";

/**
 * Whether the preload is to run in this process.
 * @param {string} owner what GLASSBOX_HOOKS holds, unless another glassbox runs inside this one
 * @param {string} option by which NODE_OPTIONS names the preload
 */
function admits(owner, option) {
  const { env, argv } = process;
  // Next.js rewrites NODE_OPTIONS for its workers, and keeps a single `--require`: that must be the user's.
  if (/\/(?:\.bin|next\/dist\/bin)\/next$/.test(argv[1] ?? "") && env.NODE_OPTIONS) {
    env.NODE_OPTIONS = env.NODE_OPTIONS.replace(option, "").trim();
    return false;
  }
  return (env.GLASSBOX_HOOKS ?? owner) === owner;
}

module.exports = { admits };
