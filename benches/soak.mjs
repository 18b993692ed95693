// GLASSBOX=path/to/glassbox node benches/soak.mjs [RUNS]   (after `scripts/setup test`, and `npm install` in benches/)
//
// Sends 1,000 runs through one MCP server, eight at a time, and checks each reply. After every tenth of them it lets the
// server come to rest and measures it. It fails if a measure ends above where it stood after the warm-up.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { eventually, glassbox, processesIn, root } from './common.mjs';

const [runs = 1000] = process.argv.slice(2).map(Number);
const [AT_ONCE, ROUNDS, WARM_UP_ROUNDS] = [8, 10, 3];
const scratch = realpathSync(mkdtempSync(`${tmpdir()}/glassbox-soak-`));
const [base, temp, cache, projects] = ['base', 'tmp', 'cache', 'projects'].map((name) => `${scratch}/${name}`);
const env = { ...process.env, GLASSBOX_BASE_DIR: base, TMPDIR: temp, GLASSBOX_CACHE_DIR: cache, GLASSBOX_HOME: `${scratch}/home` };
// By default all of these runs would be kept, which would hide a leak on the disk.
env.GLASSBOX_RUN_STORE_MAX_ENTRIES = '50';
mkdirSync(temp);

const junitCases = Array.from({ length: 200 }, (_, n) => `<testcase name="case ${n}">${n ? '' : '<failure message="total is 41, not 42"/>'}</testcase>`);
const files = {
  'pass.test.js': `require('node:test')('adds', () => {});`,
  'fail.test.js': `require('node:test')('charges', () => { throw new Error('the card was declined'); });`,
  'junit.template': `<testsuite name="cart">${junitCases.join('\n')}</testsuite>`,
  'log.template': Array.from({ length: 3000 }, (_, n) => `INFO served /cart/${n} in ${n % 90} ms\n`).join(''),
};
const folders = Array.from({ length: AT_ONCE }, (_, worker) => `${projects}/shop-${worker}`);
for (const folder of folders) {
  cpSync(`${root}/tests/fixtures/browser`, folder, { recursive: true });
  symlinkSync(`${root}/tests/node_modules`, `${folder}/node_modules`);
  for (const [name, text] of Object.entries(files)) writeFileSync(`${folder}/${name}`, text);
}

const client = new Client({ name: 'soak', version: '1' });
const transport = new StdioClientTransport({ command: glassbox, args: ['mcp'], env, cwd: scratch });
let calls = 0;

async function call(name, args, signal) {
  calls++;
  const { isError, content: [block] } = await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000, signal });
  assert(!isError, `${name}: ${block.text}`);
  return block.text;
}

const start = (args, signal) => call('run_test_and_get_summary', { wait_ms: 0, ...args }, signal);
const query = (run_id, asked) => call('query_telemetry', { run_id, query: asked });
const shows = (reply, text) => assert(reply.includes(text), `${text} is missing from ${reply}`);

async function run(args, status, text = '') {
  const reply = await start(args);
  const { run_id, summary } = JSON.parse(reply);
  assert.equal(summary.status, status, reply);
  shows(reply, text);
  return run_id;
}

const kinds = {
  passes: (cwd) => run({ cwd, entry_command: 'node --test pass.test.js' }, 'OK', '"passed":1'),
  async fails(cwd) {
    const run_id = await run({ cwd, entry_command: 'node --test fail.test.js' }, 'FAILED', 'the card was declined');
    shows(await query(run_id, { type: 'test' }), 'fail.test.js');
    // Each repeat is merged into one entry, so the knowledge base has no reason to grow.
    await call('record_fix', { run_id, repo: 'shop', root_cause: 'The test card has expired', fix: 'Use a new one' });
    await call('search_knowledge', { query: 'the card was declined', repo: 'shop' });
  },
  async leavesAReport(cwd) {
    const id = await run({ cwd, entry_command: 'cat junit.template >junit.xml; exit 1' }, 'FAILED', 'total is 41');
    shows(await query(id, { type: 'tests' }), 'case 0');
  },
  async logs(cwd, number) {
    rmSync(`${cwd}/api.log`, { force: true });
    // Each command differs, as the last green run of each is remembered.
    const entry_command = `(cat log.template; echo ERROR order ${number} found no connection) >>api.log; exit ${number % 3}`;
    const id = await run({ cwd, entry_command, log_files: ['api.log'] }, number % 3 ? 'FAILED' : 'OK');
    shows(await query(id, { type: 'search', text: 'no connection' }), `order ${number}`);
    await query(id, { type: 'summary', token_budget: 3000 });
  },
  timesOut: (cwd) => run({ cwd, entry_command: 'sleep 600', timeout_ms: 300 }, 'TIMEOUT'),
  leavesChildren: (cwd) => run({ cwd, entry_command: 'setsid sleep 600 & sleep 600 & exit 0' }, 'OK', 'left running'),
  async isCancelled(cwd) {
    const cancel = new AbortController();
    rmSync(`${cwd}/started`, { force: true });
    const refused = assert.rejects(start({ cwd, entry_command: 'touch started; sleep 600' }, cancel.signal), /abort/i);
    await eventually('the command starts', () => existsSync(`${cwd}/started`));
    cancel.abort();
    await refused;
    await eventually('the cancelled command ends', () => processesIn(cwd).length === 0, 100);
  },
  async outlastsItsCall(cwd) {
    rmSync(`${cwd}/go-on`, { force: true });
    const id = await run({ cwd, entry_command: 'until [ -e go-on ]; do sleep 0.1; done; exit 3', wait_ms: 50 }, 'RUNNING');
    writeFileSync(`${cwd}/go-on`, '');
    shows(await query(id, { type: 'summary', wait_ms: 0 }), '"exit_code":3');
  },
};

const mix = [...Object.values(kinds), kinds.leavesAReport, kinds.logs];
const BROWSER_EVERY = 50;
const drivesABrowser = (cwd) => run({ cwd, entry_command: 'npx playwright test short -g fails', timeout_ms: 280_000 }, 'FAILED', 'out of stock');

function mibIn(path) {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return (stat?.size ?? 0) / 2 ** 20;
  return readdirSync(path).reduce((sum, name) => sum + mibIn(`${path}/${name}`), 0);
}

const proc = (file) => readFileSync(`/proc/${transport.pid}/${file}`, 'utf8');
const status = (field) => Number(proc('status').match(new RegExp(`${field}:\\s+(\\d+)`))[1]);
const children = () => execFileSync('ps', ['-A', '-o', 'ppid=']).toString().split(/\s+/).filter((parent) => parent === String(transport.pid));

// Each with its limit, given its highest value of the warm-up.
const measures = {
  'memory MiB': [() => status('VmRSS') / 1024, (warm) => warm * 1.1],
  descriptors: [() => readdirSync(`/proc/${transport.pid}/fd`).length, (warm) => warm],
  // The pool of blocking threads follows the load of the last ten seconds.
  threads: [() => status('Threads'), (warm) => warm + AT_ONCE],
  processes: [() => children().length + processesIn(projects).length, () => 0],
  'run folders': [() => readdirSync(`${base}/runs`).length, (warm) => warm + AT_ONCE],
  'runs MiB': [() => mibIn(`${base}/runs`), (warm) => warm * 1.25],
  'database MiB': [() => mibIn(`${base}/glassbox.sqlite`), (warm) => warm * 1.25],
  'WAL MiB': [() => mibIn(`${base}/glassbox.sqlite-wal`), (warm) => warm * 1.25],
  'temp files': [() => readdirSync(temp).filter((name) => !name.startsWith('playwright-transform-cache')).length, () => 0],
  'cache MiB': [() => mibIn(cache), (warm) => warm],
};

async function round(first, end) {
  let next = first;
  const worker = async (cwd) => {
    for (let number; (number = next++) < end; ) await (number % BROWSER_EVERY ? mix[number % mix.length] : drivesABrowser)(cwd, number);
  };
  await Promise.all(folders.map(worker));
  const stored = () => JSON.parse(execFileSync(glassbox, ['runs', '--json'], { env }));
  await eventually('no run is under way', () => stored().every(({ status }) => status !== 'RUNNING'));
  return Object.fromEntries(Object.entries(measures).map(([name, [measure]]) => [name, Number(measure().toFixed(2))]));
}

try {
  await client.connect(transport);
  const [samples, began] = [{}, performance.now()];
  for (let index = 0; index < ROUNDS; index++) {
    const [first, end] = [index, index + 1].map((rounds) => Math.round((runs * rounds) / ROUNDS));
    samples[`${end} runs`] = await round(first, end);
  }
  console.table(samples);
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(`${runs} runs in ${calls} calls and ${seconds} s; peak ${Math.round(status('VmHWM') / 1024)} MiB`);
  const grown = Object.entries(measures).filter(([name, [, limit]]) => {
    const values = Object.values(samples).map((sample) => sample[name]);
    const warm = Math.max(...values.slice(0, WARM_UP_ROUNDS));
    // One high sample is noise; a leak lifts all of the last ones.
    return Math.min(...values.slice(-2)) > limit(warm);
  });
  assert.deepEqual(grown.map(([name]) => name), [], 'these have grown');
} finally {
  await client.close();
  rmSync(scratch, { recursive: true, maxRetries: 5 });
}
