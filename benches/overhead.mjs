// GLASSBOX=path/to/glassbox node benches/overhead.mjs [SUITE]…   (after `scripts/setup test`; overhead/suites.mjs has the names)
//
// Wall time and CPU time of a green suite's process tree under `glassbox run`, over those of the bare command: the medians
// of PAIRS (default 7) interleaved pairs, which alternate in order. A run beforehand warms the caches, and gives the peak
// size of the scratch folder and the size of the stored run. With KEEP=1 the suites stay on disk, for a profiler.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { glassbox, median } from './common.mjs';
import { suites } from './overhead/suites.mjs';

const PAIRS = Number(process.env.PAIRS ?? 7);
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);
for (const name of names) assert(name in suites, `no suite ${name}; there are ${Object.keys(suites).join(', ')}`);
const work = mkdtempSync(`${tmpdir()}/glassbox-overhead-`);

/** A server that the suite calls is not among its processes. */
async function measure(command, { cwd, env }) {
  const { stdout } = await promisify(execFile)('python3', [`${import.meta.dirname}/overhead/measure.py`, command], { cwd, env });
  return JSON.parse(stdout);
}

function megabytes(folder) {
  try {
    const files = readdirSync(folder, { recursive: true }).map((file) => statSync(`${folder}/${file}`, { throwIfNoEntry: false }));
    return files.reduce((sum, file) => sum + (file?.isFile() ? file.size : 0), 0) / 1e6;
  } catch {
    // The run has just removed it.
    return 0;
  }
}

async function sizes(command, suite) {
  const { TMPDIR, GLASSBOX_BASE_DIR } = suite.env;
  const scratchFolders = () => readdirSync(TMPDIR).filter((name) => name.startsWith('glassbox-run-'));
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, ...scratchFolders().map((name) => megabytes(`${TMPDIR}/${name}`)))), 50);
  await measure(command, suite).finally(() => clearInterval(timer));
  return `scratch ${peak.toFixed(1)} MB; stored ${megabytes(GLASSBOX_BASE_DIR).toFixed(1)} MB`;
}

function ratio(pairs, what) {
  const ratios = pairs.map(({ bare, watched }) => watched[what] / bare[what]);
  const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
  return `${what} ${median(ratios).toFixed(3)}x (${range}) of ${median(pairs.map(({ bare }) => bare[what])).toFixed(2)} s`;
}

for (const name of names) {
  const [cwd, TMPDIR] = [`${work}/${name}/project`, `${work}/${name}/tmp`];
  for (const folder of [cwd, TMPDIR]) mkdirSync(folder, { recursive: true });
  const suite = { cwd, ...(await suites[name](cwd)) };
  // Without its cache of bytecode, pytest is slower than it is for its users.
  const { PYTHONDONTWRITEBYTECODE: _, ...variables } = process.env;
  suite.env = { ...variables, TMPDIR, GLASSBOX_BASE_DIR: `${work}/${name}/base`, ...suite.env };
  const commands = { bare: suite.command, watched: `'${glassbox}' run ${suite.flags ?? ''} -- ${suite.command}` };
  try {
    const size = await sizes(commands.watched, suite);
    const pairs = [];
    while (pairs.length < PAIRS) {
      const pair = {};
      for (const how of pairs.length % 2 ? ['bare', 'watched'] : ['watched', 'bare']) pair[how] = await measure(commands[how], suite);
      pairs.push(pair);
    }
    console.log(`${name}: ${ratio(pairs, 'wall')}; ${ratio(pairs, 'cpu')}; ${size}`);
  } finally {
    suite.stop?.();
  }
}
if (process.env.KEEP) console.log(`the suites are in ${work}`);
else rmSync(work, { recursive: true });
