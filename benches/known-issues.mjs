// GLASSBOX=path/to/glassbox node benches/known-issues.mjs [examples/APP]   (after `scripts/setup test`)
//
// Records one approved entry against each of an app's faults. Then, on another port and after a green run, it plants
// each fault twice more: with all entries, when its own should come first, and without its own, when none should show.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { glassbox, root } from './common.mjs';

const cwd = resolve(process.argv[2] ?? `${root}/examples/faultshop`);
const faults = JSON.parse(readFileSync(`${cwd}/faults.json`, 'utf8'));
const base = process.env.GLASSBOX_BASE_DIR ?? mkdtempSync(`${tmpdir()}/glassbox-known-`);

function call(args, env = {}) {
  const done = spawnSync(glassbox, ['--base-dir', base, ...args], { cwd, encoding: 'utf8', env: { ...process.env, ...env } });
  if (!done.stdout) throw new Error(done.stderr);
  return done.stdout;
}

function knownIssues({ name, command }, port) {
  const up = execFileSync('./stack.sh', ['up', name, port], { cwd, encoding: 'utf8' });
  const stack = JSON.parse(up.trim().split('\n').at(-1));
  const flags = [
    ...(stack.containers ?? []).flatMap((container) => ['--container', container]),
    ...(stack.log_files ?? []).flatMap((file) => ['--log-file', file]),
    ...(stack.source_maps ? ['--source-maps', stack.source_maps] : []),
  ];
  try {
    return JSON.parse(call(['run', '--json', ...flags, '--', command], stack.env)).summary.known_issues;
  } finally {
    execFileSync('./stack.sh', ['down', port], { cwd });
  }
}

const ids = faults.map((fault) => {
  knownIssues(fault, '4600');
  return JSON.parse(call(['kb', 'add', '--json', '--approve', '--run', 'latest', '--root-cause', fault.story])).entry.id;
});
for (const command of new Set(faults.map((fault) => fault.command))) knownIssues({ name: 'none', command }, '4600');

const named = (issues) => issues.map(({ id }) => faults[ids.indexOf(id)].name).join(', ') || 'nothing';
let [own, wrong] = [0, 0];
for (const [index, fault] of faults.entries()) {
  const withAll = knownIssues(fault, '4710');
  call(['kb', 'delete', ids[index]]);
  const withoutOwn = knownIssues(fault, '4820');
  call(['kb', 'restore', ids[index]]);
  own += Number(withAll[0]?.id === ids[index]);
  wrong += Number(withoutOwn.length > 0);
  console.log(`${fault.name}: shows ${named(withAll)}; without its own, ${named(withoutOwn)}`);
}
console.log(`own entry first: ${own} of ${faults.length}; a wrong one without it: ${wrong} of ${faults.length}`);
if (!process.env.GLASSBOX_BASE_DIR) rmSync(base, { recursive: true });
