// @ts-check
// In a process that starts a server: records the server's pipes, whether or not anything reads them.
"use strict";

const { ChildProcess } = /** @type {any} */ (require("node:child_process"));
const { closeSync, mkdirSync, openSync, readFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { cannotLoad, pairsOf, variablesOf } = require("../../../lib/journal/hooks/children.cjs");
const { isHidden, lend } = require("../../../lib/journal/hooks/environment.cjs");

const script = process.argv[1] ?? "";
const isPlaywright = /(?:\/playwright|playwright\/(?:test\/)?cli\.js)$/.test(script);
const isStartServer = /\/(?:start-server-and-test|start-test|server-test)(?:$|\/)/.test(script);
const isConcurrently = /\/(?:concurrently|conc)(?:\.js)?$/.test(script);
const MOST_NAME_WORDS = 3;

/** Shared with the hook for Python. @type {Record<string, RegExp> | undefined} */
let known;

function patterns() {
  const read = () => Object.entries(JSON.parse(readFileSync(join(__dirname, "words.json"), "utf8")));
  return (known ??= Object.fromEntries(read().map(([name, source]) => [name, new RegExp(source)])));
}

/** The words of a command, also if a shell runs it, without its assignments. @param {string[]} args */
function wordsOf(args) {
  const words = args[0].endsWith("sh") && args[1] === "-c" ? args[2].trim().split(/\s+/) : args;
  return words.filter((word) => !/^\w+=/.test(word));
}

/** @type {(options: any, words: string[]) => boolean} */
function startsServer({ args, detached, stdio, envPairs }, words) {
  if (args[1] === "-c" && ((isPlaywright && detached) || (isStartServer && stdio?.[0] === "ignore"))) return true;
  const { tool, server, entry, interpreter } = patterns();
  const names = words.map((word) => basename(word));
  if (words.some((word) => tool.test(word.replace(/.*\/node_modules\//, "").replace(/^\/.*\//, "")))) return false;
  const hasOwnPort = envPairs.some(
    (/** @type {string} */ pair) => pair.startsWith("PORT=") && pair !== `PORT=${process.env.PORT}`,
  );
  return (
    isConcurrently ||
    (hasOwnPort && interpreter.test(names[0])) ||
    names.some((name) => server.test(name)) ||
    entry.test(names.slice(1).join(" "))
  );
}

/** `uvicorn api:app` @param {string[]} words */
function nameOf(words) {
  const end = words.findIndex((word) => /^[-<>|]/.test(word));
  const last = words.slice(words.lastIndexOf("&&") + 1, end > 0 && end > words.lastIndexOf("&&") + 1 ? end : undefined);
  return last
    .slice(0, MOST_NAME_WORDS)
    .map((word) => basename(word))
    .join(" ");
}

/** A file in place of no output. The host reads it if a test's request fails at that server. */
function openSpare() {
  const folder = join(__dirname, "../../../server-output");
  mkdirSync(folder, { recursive: true });
  return openSync(join(folder, `server-${process.pid}-${process.hrtime.bigint()}.log`), "a");
}

/** Returns what to do once the child is there. @type {(options: any) => ((child: any) => void) | undefined} */
function prepare(options) {
  const words = wordsOf(options.args);
  if (!startsServer(options, words)) return undefined;
  const { RECORDED, stream } = require("./log.cjs");
  const given = options.stdio ?? "pipe";
  const stdio = typeof given === "string" ? [given, given, given] : [...given];
  const inherited = [1, 2].filter((descriptor) => isStartServer && stdio[descriptor] === "inherit");
  for (const descriptor of inherited) stdio[descriptor] = "pipe";
  const piped = [1, 2].filter((descriptor) => (stdio[descriptor] ?? "pipe") === "pipe");
  const ignored = [1, 2].filter((descriptor) => stdio[descriptor] === "ignore");
  const spare = ignored.length > 0 ? openSpare() : undefined;
  for (const descriptor of ignored) stdio[descriptor] = spare;

  const variables = variablesOf(options);
  if (isHidden() && !cannotLoad(options.args, variables)) lend(variables);
  if (piped.length > 0) variables[RECORDED] = "1";
  Object.assign(options, { stdio, envPairs: pairsOf(variables) });

  return (child) => {
    if (spare !== undefined) closeSync(spare);
    for (const descriptor of piped) {
      const [pipe, record] = [child.stdio[descriptor], stream(nameOf(words))];
      // A listener would take the data from a reader that comes later.
      const value = new Proxy(pipe.push, {
        apply(push, self, args) {
          if (args[0]) record(args[0]);
          return Reflect.apply(push, self, args);
        },
      });
      Object.defineProperty(pipe, "push", { value, writable: true, configurable: true });
      if (!inherited.includes(descriptor)) continue;
      const name = descriptor === 1 ? "stdout" : "stderr";
      pipe.on("data", (/** @type {Buffer} */ chunk) => process[name].write(chunk));
      child[name] = child.stdio[descriptor] = null;
    }
  };
}

/** @type {<T>(work: () => T) => T | undefined} */
function quietly(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

ChildProcess.prototype.spawn = new Proxy(ChildProcess.prototype.spawn, {
  apply(spawn, child, args) {
    const finish = quietly(() => prepare(args[0]));
    const result = Reflect.apply(spawn, child, args);
    quietly(() => finish?.(child));
    return result;
  },
});
