// GLASSBOX=path/to/glassbox node benches/overhead.mjs [playwright|jest|pytest]…   (after `scripts/setup test`)
//
// Wall time of a green suite under `glassbox run`, over that of the bare command: the median of
// PAIRS (default 7) interleaved pairs, which alternate in order. One run beforehand warms the caches.
import { execSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { glassbox, median, root } from './common.mjs';

const PAIRS = Number(process.env.PAIRS ?? 7);
const PORT = 4100;
const scratch = mkdtempSync(`${tmpdir()}/glassbox-overhead-`);
const times = (count, text) => Array.from({ length: count }, (_, n) => text(n));

// The generated tests compute rather than sleep, so that glassbox's own work cannot hide in a wait.
const suites = {
  playwright() {
    const cwd = `${root}/examples/faultshop`;
    execSync(`./stack.sh up none ${PORT}`, { cwd });
    const env = { BASE_URL: `http://127.0.0.1:${PORT}` };
    const stop = () => execSync(`./stack.sh down ${PORT}`, { cwd });
    return { cwd, env, command: 'npx playwright test', flags: `--log-file .run/${PORT}/backend.log`, stop };
  },
  jest() {
    const test = (n) => `test('hash ${n}', () => expect(require('crypto').pbkdf2Sync('a', 'b', 80000, 32, 'sha512')).toHaveLength(32));`;
    const cwd = project('jest', times(10, (n) => [`s${n}.test.js`, times(20, test).join('\n')]));
    writeFileSync(`${cwd}/package.json`, '{}');
    symlinkSync(`${root}/tests/node_modules`, `${cwd}/node_modules`);
    return { cwd, command: 'npx jest' };
  },
  pytest() {
    const test = (n) => `def test_hash_${n}():\n    assert len(hashlib.pbkdf2_hmac("sha512", b"a", b"b", 50000)) == 64\n`;
    const cwd = project('pytest', times(10, (n) => [`test_s${n}.py`, `import hashlib\n${times(20, test).join('\n')}`]));
    return { cwd, command: `${root}/tests/.venv/bin/pytest` };
  },
};

function project(name, files) {
  mkdirSync(`${scratch}/${name}`);
  for (const [file, text] of files) writeFileSync(`${scratch}/${name}/${file}`, text);
  return `${scratch}/${name}`;
}

function seconds(command, { cwd, env }) {
  const began = performance.now();
  execSync(command, { cwd, env: { ...process.env, GLASSBOX_BASE_DIR: `${scratch}/base`, ...env }, stdio: 'pipe' });
  return (performance.now() - began) / 1000;
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites)) {
  const suite = suites[name]();
  const commands = { bare: suite.command, watched: `'${glassbox}' run ${suite.flags ?? ''} -- ${suite.command}` };
  try {
    seconds(commands.watched, suite);
    const order = (pair) => (pair % 2 ? ['bare', 'watched'] : ['watched', 'bare']);
    const pairs = times(PAIRS, (pair) => Object.fromEntries(order(pair).map((how) => [how, seconds(commands[how], suite)])));
    const ratios = pairs.map(({ bare, watched }) => watched / bare);
    const range = `${Math.min(...ratios).toFixed(3)} to ${Math.max(...ratios).toFixed(3)}`;
    console.log(`${name}: ${median(ratios).toFixed(3)}x (${range}); bare ${median(pairs.map(({ bare }) => bare)).toFixed(1)} s`);
  } finally {
    suite.stop?.();
  }
}
rmSync(scratch, { recursive: true });
