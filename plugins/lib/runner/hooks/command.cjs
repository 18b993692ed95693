// @ts-check
// The words that start this process's runner again, without its choice of tests.
"use strict";

/**
 * Those of `args` that are one of the options, with their values.
 * @type {(args: string[], withValue: string[], flags?: string[]) => string[]}
 */
const pick = (args, withValue, flags = []) =>
  args.filter((word, at) => [...withValue, ...flags].includes(word.split("=")[0]) || withValue.includes(args[at - 1]));

/**
 * @param {string} program the runner's name, as npx knows it
 * @param {string[]} withValue the options that a single test needs too
 * @param {string[]} [flags]
 * @returns {string[] | undefined} nothing if another program has the runner inside, and no script names that
 */
function command(program, withValue, flags) {
  const [, script = "", ...args] = process.argv;
  if (!new RegExp(`/(?:\\.bin/_?${program}$|node_modules/@?${program}(?:-cli)?/)`).test(script)) {
    const name = process.env.npm_lifecycle_event;
    return name && name !== "npx" ? ["npm", "run", name, "--"] : undefined;
  }
  const start = process.versions.pnp ? ["yarn", program] : ["npx", program];
  const own = process.execArgv.length > 0 ? ["node", ...process.execArgv, script] : start;
  return [...own, ...pick(args, withValue, flags)];
}

module.exports = { command };
