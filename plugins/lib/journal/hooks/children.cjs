// @ts-check
// Decides which children get the hooks. They are kept from those of a test and from one that could not load them,
// and given back to a package's script, or a runner, whose variables have been overwritten.
"use strict";

const childProcess = /** @type {any} */ (require("node:child_process"));
const { edits, hide, isHidden, lend, preload, redo, undo } = require("./environment.cjs");

/** Programs whose job is to run a package's scripts, or a command with other variables. */
const LAUNCHER = /\/(?:np[mx](?:-cli)?|pnp[mx]|yarn(?:pkg|-[\d.]+)?|cross-env(?:-shell)?|env-cmd|dotenvx?)(?:\.c?js)?$/;
const RUNNER = /(?:^|\/)(?:jest|vitest|playwright|mocha)(?:\.m?js)?$/;
/** Runners that run tests in each of their processes. */
const PLAIN_RUNNER = /\/node_modules\/(?:\.bin\/(?:_?mocha|jasmine)$|(?:mocha|jasmine)\/)/;
/** Before 22.17, Node's permission model denies it its own preloads. */
const PERMISSION = /(?:^|[\s="'])--(?:experimental-)?permission\b/;
/** They hand variables to another file system. */
const ELSEWHERE =
  /^(?:\S*\/)?(?:docker(?:-compose)?|podman(?:-compose)?|nerdctl|chroot|unshare|bwrap|firejail|nsenter)(?:\s|$)/;
const FORWARDS = /\b(?:docker|podman|nerdctl|ssh|kubectl)\b.*(?:\$\{?NODE_OPTIONS|NODE_OPTIONS(?!=))/;
const SHELL_TOKEN = /(?:[^\s;&|()<>"'`\\]|\\.|'[^']*'|"(?:[^"\\`]|\\.)*")+|[^ \t]/gs;

const isLauncher = LAUNCHER.test(process.argv[1] ?? "");
const isPlainRunner = PLAIN_RUNNER.test(process.argv[1] ?? "");
const lists = edits.filter(({ mode }) => mode !== "set");
let lendsToAll = false;

/** Adds our part to each `NAME=…` by which a simple command overwrites one of our lists. @param {string} script */
function extendAssignments(script) {
  if (/\$\(|`|<</.test(script)) return script;
  let isAtStart = true;
  return script.replace(SHELL_TOKEN, (token) => {
    const [, name, value] = (isAtStart && /^(\w+)=(.*)$/s.exec(token)) || [];
    isAtStart = /^[;&|(\n]$/.test(token) || (isAtStart && (Boolean(name) || token === "export" || token === "env"));
    const edit = lists.find((list) => list.name === name && name !== "PATH");
    if (!edit || value.includes(name)) return token;
    // An empty entry in a path means the working directory.
    const ours = (edit !== preload && /^(?:""|'')?$/.test(value) ? "" : edit.separator) + edit.value;
    return `${token}'${ours.replaceAll("'", "'\\''")}'`;
  });
}

/** @type {(words: unknown[], variables: Record<string, string | undefined>) => boolean} */
function cannotLoad(words, variables) {
  const line = words.join(" ");
  return PERMISSION.test(`${line} ${variables.NODE_OPTIONS}`) || ELSEWHERE.test(line) || FORWARDS.test(line);
}

/** Whether the program, or the script that Node is given, is a runner. @param {unknown[]} words */
function startsRunner(words) {
  const line = words.length === 1 ? words[0] : words[1] === "-c" && `${words[0]}`.endsWith("sh") && words[2];
  const [program, ...args] = line ? `${line}`.trim().split(/\s+/) : words.map(String);
  const script = /(?:^|\/)(?:node|npx)$/.test(program) && args.find((word) => !word.startsWith("-"));
  return RUNNER.test(script || program);
}

/** @type {(words: unknown[], variables: Record<string, string | undefined>) => "kept" | "given" | undefined} */
function adjust(words, variables) {
  const isWorker = isPlainRunner && words.slice(1).some((word) => PLAIN_RUNNER.test(`${word}`));
  if (isHidden() && !isWorker) {
    if (!lendsToAll || cannotLoad(words, variables) || startsRunner(words)) return undefined;
    lend(variables);
    return "given";
  }
  if (cannotLoad(words, variables)) {
    undo(variables, preload);
    return "kept";
  }
  const isOverwritten = variables.NODE_OPTIONS !== undefined && startsRunner(words);
  if (!isLauncher && !isWorker && !isOverwritten) return undefined;
  for (const edit of lists) if (isLauncher || edit === preload) redo(variables, edit);
  if (isLauncher && !lists.includes(preload)) undo(variables, preload);
  return "given";
}

/** @type {(options: { envPairs: string[] }) => Record<string, string | undefined>} */
const variablesOf = ({ envPairs }) => Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
/** @param {Record<string, string | undefined>} variables */
const pairsOf = (variables) => Object.entries(variables).map(([name, value]) => `${name}=${value}`);

/** @param {{ args: string[], envPairs: string[] }} options */
function beforeSpawn(options) {
  const variables = variablesOf(options);
  const hooks = adjust(options.args, variables);
  if (!hooks) return;
  options.envPairs = pairsOf(variables);
  const [shell, flag, script] = options.args;
  if (hooks === "given" && isLauncher && shell.endsWith("sh") && flag === "-c") {
    options.args[2] = extendAssignments(script);
  }
}

/** @param {any[]} args of a function such as `spawnSync` */
function beforeSpawnSync(args) {
  const at = Array.isArray(args[1]) || (args.length > 2 && !args[1]) ? 2 : 1;
  const variables = { ...(args[at]?.env ?? process.env) };
  const words = [args[0], ...((at === 2 && args[1]) || [])];
  if (typeof (args[at] ?? {}) === "object" && adjust(words, variables)) args[at] = { ...args[at], env: variables };
}

/** @type {(target: any, name: string, prepare: (args: any[]) => void) => void} */
function before(target, name, prepare) {
  target[name] = new Proxy(target[name], {
    apply(original, self, args) {
      try {
        prepare(args);
      } catch {
        // Node has its own errors for bad arguments.
      }
      return Reflect.apply(original, self, args);
    },
  });
}

before(childProcess.ChildProcess.prototype, "spawn", ([options]) => beforeSpawn(options));
for (const name of ["spawnSync", "execSync", "execFileSync"]) before(childProcess, name, beforeSpawnSync);
if (isPlainRunner) hide();

/** For a trial that must see into the programs that a test starts. */
const lendToAll = () => void (lendsToAll = true);

module.exports = { cannotLoad, lendToAll, pairsOf, variablesOf };
