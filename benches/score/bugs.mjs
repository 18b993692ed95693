import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BUDGET, binary, readable, run, scratch, tokens } from './lib.mjs';

const SUSPECTS = 5;

/** Leaves the fix's tests with its parent's sources, as one commit with no history that could give the fix away. */
function plant(cwd, bug) {
  const git = (...args) => run('git', ['-c', 'user.name=score', '-c', 'user.email=score@example.com', ...args], { cwd });
  git('checkout', '-q', '-f', '--detach', bug.commit);
  git('checkout', '-q', bug.parent, '--', ...bug.source_files);
  git('checkout', '-q', '--detach', git('commit-tree', '-m', 'bug', git('write-tree').trim()).trim());
}

function timed(program, args, options) {
  const started = performance.now();
  const done = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 28, timeout: 600_000, ...options });
  return { ...done, ms: performance.now() - started };
}

/** From 1; Infinity if no suspect lies in a function that the fix changed. */
function rankOf(bug, suspects, cwd) {
  const isFixed = ({ file = '', line }) =>
    bug.truth.some(({ file: fixed, span: [first, last] }) => resolve(cwd, file) === join(cwd, fixed) && first <= line && line <= last);
  return suspects.slice(0, SUSPECTS).findIndex(isFixed) + 1 || Infinity;
}

/** A bug counts when one reply, within budget and with the failure's own facts, has the fixed function among its suspects. */
export function bugs(dir, only) {
  if (!process.env.CHECKOUTS) throw new Error('set CHECKOUTS; see benches/score/README.md');
  const all = JSON.parse(readFileSync(join(dir, 'bugs.json'), 'utf8')).filter((bug) => !only || bug.name.includes(only));
  const [ranks, ratios] = [[], []];
  for (const bug of all) {
    const cwd = resolve(process.env.CHECKOUTS, bug.name.replace(/-[^-]+$/, ''));
    if (!existsSync(cwd)) throw new Error(`${bug.repo} is not checked out at ${cwd}`);
    plant(cwd, bug);
    const PATH = `${cwd}/.venv/bin:${cwd}/node_modules/.bin:${process.env.PATH}`;
    const options = { cwd, env: { ...process.env, PATH, GLASSBOX_BASE_DIR: scratch() } };
    const watched = timed(binary, ['run', '--json', '--', bug.command], options);
    const bare = timed('sh', ['-c', bug.command], options);
    const reply = watched.stdout;
    const shown = (pattern) => new RegExp(pattern).test(readable(reply));
    const problems = bug.facts.filter((fact) => !fact.any.some(shown)).map((fact) => `missing: ${fact.what}`);
    if (tokens(reply) > BUDGET) problems.push('over budget');
    if (watched.status !== bare.status) problems.push(`exits with ${watched.status}, and bare with ${bare.status}`);
    const rank = problems.length ? Infinity : rankOf(bug, JSON.parse(reply).summary.suspects ?? [], cwd);
    ranks.push(rank);
    ratios.push(watched.ms / bare.ms);
    const outcome = problems.join('; ') || (rank === Infinity ? 'not located' : `suspect ${rank}`);
    console.log(`${bug.name}: ${tokens(reply)} tokens, ${ratios.at(-1).toFixed(1)}x the bare time; ${outcome}`);
    if (all.length === 1) console.log(reply);
  }
  const within = (k) => ranks.filter((rank) => rank <= k).length;
  const median = ratios.sort((a, b) => a - b)[ratios.length >> 1];
  const meaning = `${within(SUSPECTS)}/${all.length} located; ${within(3)} in the first three, ${within(1)} first; ${median.toFixed(1)}x the bare time`;
  return [within(SUSPECTS) / all.length, meaning];
}
