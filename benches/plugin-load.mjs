// GLASSBOX=path/to/glassbox node benches/plugin-load.mjs
//
// How long the first run on a machine takes, how long a cached Rust plugin takes to load, as the `plugins`
// query reports it, and what 50 installed plugins that a run does not use cost it. The figures are medians.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { glassbox, median, root } from './common.mjs';

const ROUNDS = 41;
const FIRST_RUNS = 7;
const UNUSED = 50;
const cwd = mkdtempSync(`${tmpdir()}/plugin-load-`);
const filter = `${root}/tests/fixtures/frozen/frozen-filter.wasm`;

function options(home) {
  const places = { GLASSBOX_HOME: `${cwd}/${home}`, GLASSBOX_BASE_DIR: `${cwd}/runs-${home}`, GLASSBOX_CACHE_DIR: `${cwd}/cache` };
  return { cwd, env: { ...process.env, ...places }, encoding: 'utf8' };
}

/** The first plugin of a process also starts the engine, so the one measured is the second. */
function loadMs(file, name) {
  spawnSync(glassbox, ['run', '--plugin', `${root}/tests/fixtures/frozen/frozen-embedder.wasm`, '--plugin', file, 'true'], options('empty'));
  const { plugins } = JSON.parse(execFileSync(glassbox, ['query', 'latest', 'plugins'], options('empty')));
  const of = (wanted) => plugins.find((plugin) => plugin.name === wanted).load_ms;
  return { first: of('frozen-embedder'), next: of(name) };
}

function runMs(home) {
  const began = performance.now();
  execFileSync(glassbox, ['run', 'true'], options(home));
  return performance.now() - began;
}

/** A failing test, with an empty cache and a new base directory. */
function firstRunMs(round) {
  const { env, ...rest } = options(`first-${round}`);
  const timed = (program, ...args) => {
    const began = performance.now();
    assert.equal(spawnSync(program, args, { ...rest, env: { ...env, GLASSBOX_CACHE_DIR: `${cwd}/cache-${round}` } }).status, 1);
    return performance.now() - began;
  };
  return [timed('node', '--test', 'sum.test.js'), timed(glassbox, 'run', 'node --test sum.test.js')];
}

try {
  writeFileSync(`${cwd}/sum.js`, 'exports.sum = (a, b) => a - b;');
  writeFileSync(`${cwd}/sum.test.js`, `require('node:test')('adds', () => require('node:assert').equal(require('./sum').sum(1, 2), 3));`);
  const firsts = Array.from({ length: FIRST_RUNS }, (_, round) => firstRunMs(round));
  const [bare, watched] = [0, 1].map((side) => median(firsts.map((round) => round[side])).toFixed(0));
  console.log(`the first run of a failing test, with its search for suspects: ${watched} ms, and ${bare} ms bare`);

  for (const [file, name] of [[filter, 'frozen-filter'], [`${root}/plugins/dist/text-log.wasm`, 'text-log']]) {
    loadMs(file, name);
    const rounds = Array.from({ length: ROUNDS }, () => loadMs(file, name));
    const [first, next] = ['first', 'next'].map((key) => median(rounds.map((round) => round[key])));
    const kilobytes = Math.round(readFileSync(file).length / 1000);
    console.log(`${name} (${kilobytes} kB): ${next} ms to load, after ${first} ms for the engine and a first plugin`);
  }

  for (let number = 0; number < UNUSED; number++) {
    const name = `unused-${String(number).padStart(6, '0')}`;
    writeFileSync(`${cwd}/copy.wasm`, readFileSync(filter, 'latin1').replaceAll('frozen-filter', name), 'latin1');
    execFileSync(glassbox, ['plugin', 'install', 'copy.wasm'], options('full'));
  }
  const listed = JSON.parse(execFileSync(glassbox, ['plugin', 'list', '--json'], options('full')));
  const installed = listed.filter((plugin) => plugin.origin === 'installed').length;
  const rounds = Array.from({ length: ROUNDS }, () => [runMs('none'), runMs('full')]);
  const [none, full] = [0, 1].map((side) => median(rounds.map((round) => round[side])).toFixed(1));
  console.log(`glassbox run true: ${none} ms with no plugin installed, ${full} ms with ${installed}`);
} finally {
  rmSync(cwd, { recursive: true });
}
