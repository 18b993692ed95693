// GLASSBOX=path/to/glassbox node benches/kills.mjs [KILLS] [SEED]   (after `npm install` in benches/; needs python3)
//
// Sends SIGKILL at random moments until 100 kills have each cut an operation short: runs, imports, config writes and a
// store's first start. After every kill, also one that came too early or too late, the store must open, pass SQLite's
// checks and hold all that was acknowledged. The seed fixes the delays; what they hit depends on the machine.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { eventually, glassbox, processesIn, serve } from './common.mjs';

const [kills = 100, seed = 1] = process.argv.slice(2).map(Number);
const [IMPORTED, TOKEN, SWEPT_AFTER_MS] = [1000, 'of-the-benchmark', 61_000];
const scratch = realpathSync(mkdtempSync(`${tmpdir()}/glassbox-kills-`));
const [base, temp, project] = ['base', 'tmp', 'shop'].map((name) => `${scratch}/${name}`);
const env = { ...process.env, GLASSBOX_BASE_DIR: base, TMPDIR: temp, GLASSBOX_HOME: `${scratch}/home` };
for (const folder of [base, temp, project]) mkdirSync(folder);

let [draws, serial] = [0, 0];
const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
const cli = (...args) => execFileSync(glassbox, args, { env, cwd: project, maxBuffer: Infinity, encoding: 'utf8' });
const json = (...args) => JSON.parse(cli(...args));
const killedRuns = () => json('runs', '--json').filter(({ status }) => status === 'KILLED').map(({ run_id }) => run_id);

/** A timer is too coarse for a write that takes a millisecond. */
function spin(isOver) {
  for (const deadline = Date.now() + 60_000; !isOver(); ) assert(Date.now() < deadline, 'the operation never began');
}

/** Kills a command `delay` ms after `hasBegun`. Without a delay it runs to its end, which tells how long it takes. */
async function command(args, hasBegun, delay) {
  const child = spawn(glassbox, args, { env, cwd: project, stdio: ['ignore', 'pipe', 'inherit'] });
  const ended = Promise.all([text(child.stdout), once(child, 'exit')]);
  spin(hasBegun);
  const began = performance.now();
  if (delay !== undefined) {
    if (delay > 20) await sleep(delay);
    spin(() => performance.now() - began >= delay);
    child.kill('SIGKILL');
  }
  const [printed, [, signal]] = await ended;
  return { printed, wasKilled: signal === 'SIGKILL', ms: performance.now() - began };
}

// What was acknowledged, and must be there after every later kill too.
const entries = new Set();
const imports = new Set();
const counts = { runs: 0, writes: 0, inDraft: 0, inWal: 0 };
let lastScratchLeft = 0;

const junit = Array.from({ length: 300 }, (_, n) => `<testcase name="case ${n}">${n ? '' : '<failure message="no stock"/>'}</testcase>`);
writeFileSync(`${project}/junit.template`, `<testsuite>${junit.join('')}</testsuite>`);
const LINE = 'touch $GLASSBOX_SCRATCH/started; setsid sleep 600 & seq 5000; cat junit.template >junit.xml; sleep 0.05; exit 1';

function checkRun(reply) {
  const { run_id } = JSON.parse(reply);
  assert.deepEqual(json('query', run_id, 'summary'), JSON.parse(reply));
  assert.match(cli('query', run_id, 'search', '4999'), /stdout/);
  counts.runs++;
}

const configWith = (number) => `// Ours.\n${JSON.stringify({ version: 1, server: { authToken: TOKEN }, agent: { maxTokens: 10_000 + number } })}`;
const storedNumber = () => JSON.parse(readFileSync(`${base}/config.json`, 'utf8').match(/^\/\/ Ours\.\n(.*)$/s)[1]).agent.maxTokens - 10_000;
const storedKey = () => Number(JSON.parse(readFileSync(`${base}/auth.json`, 'utf8')).openai.key.replace('not-a-key-', ''));
const drafts = () => readdirSync(base).filter((name) => name.endsWith('.new'));

// Each takes a delay, and answers how long it took and whether the kill cut it short. `share` is of all kills.
const victims = {
  'glassbox run': {
    share: 0.15,
    async strike(delay) {
      const before = killedRuns();
      const { printed, ms } = await command(['run', '--json', '--', LINE], () => true, delay);
      if (printed.endsWith('\n')) checkRun(printed);
      return { ms, isCut: killedRuns().some((id) => !before.includes(id)) };
    },
  },
  'an MCP server with four runs': {
    share: 0.2,
    async strike(delay) {
      const [before, replies, client] = [killedRuns(), [], new Client({ name: 'kills', version: '1' })];
      const transport = new StdioClientTransport({ command: glassbox, args: ['mcp'], env, cwd: project });
      await client.connect(transport);
      const call = async (name, args) => {
        const { isError, content } = await client.callTool({ name, arguments: args });
        assert(!isError, content[0].text);
        return content[0].text;
      };
      const worker = async () => {
        for (let turn = 0; turn < 4; turn++) {
          const reply = await call('run_test_and_get_summary', { entry_command: LINE });
          replies.push(reply);
          entries.add(JSON.parse(await call('record_fix', { run_id: JSON.parse(reply).run_id, root_cause: `Cause ${serial++}`, fix: 'None' })).id);
        }
      };
      const [began, { pid }, load] = [performance.now(), transport, Promise.allSettled(Array.from({ length: 4 }, worker))];
      if (delay !== undefined) await sleep(delay).then(() => process.kill(pid, 'SIGKILL'));
      for (const { reason } of await load) assert(!reason || reason.code === ErrorCode.ConnectionClosed || /Not connected/.test(reason), reason);
      const ms = performance.now() - began;
      await client.close();
      replies.forEach(checkRun);
      return { ms, isCut: killedRuns().some((id) => !before.includes(id)) };
    },
  },
  'kb import': {
    share: 0.3,
    async strike(delay) {
      const [repo, wal] = [`import${serial++}`, `${base}/glassbox.sqlite-wal`];
      const entry = (_, n) => JSON.stringify({ repo, status: 'approved', problem: `Shipment ${n} is late`, rootCause: `${n} ${'.'.repeat(3000)}` });
      writeFileSync(`${project}/entries.jsonl`, Array.from({ length: IMPORTED }, entry).join('\n'));
      // It reads the whole file first, and opens the database only to write.
      assert(!existsSync(wal));
      const { printed, wasKilled, ms } = await command(['kb', 'import', 'entries.jsonl'], () => existsSync(wal), delay);
      const hadWritten = statSync(wal, { throwIfNoEntry: false })?.size > 0;
      const stored = json('kb', 'export', '--repo', repo).length;
      assert(stored === IMPORTED || (stored === 0 && wasKilled && !printed), `${stored} entries were imported`);
      assert.equal(json('kb', 'search', '--json', '--min-score', '0', '--repo', repo, 'shipment').length > 0, stored > 0);
      if (stored) imports.add(repo);
      else if (hadWritten) counts.inWal++;
      return { ms, isCut: stored === 0 };
    },
  },
  'a service that writes its config and keys': {
    share: 0.15,
    async strike(delay) {
      const service = await serve(base, { token: TOKEN, env });
      const [asked, saved] = [{}, { config: storedNumber(), key: storedKey() }];
      const writer = async (file, path, body) => {
        for (;;) {
          await service.call(path, body((asked[file] = serial++)));
          saved[file] = asked[file];
          counts.writes++;
        }
      };
      const load = Promise.allSettled([
        writer('config', '/api/config/import', (number) => ({ version: 1, agent: { maxTokens: 10_000 + number } })),
        writer('key', '/api/auth', (number) => ({ provider: 'openai', key: `not-a-key-${number}` })),
      ]);
      await sleep(delay ?? 300);
      await service.stop('SIGKILL');
      // Anything but a lost connection is the service's fault.
      for (const { reason } of await load) assert(reason instanceof TypeError, reason);
      assert([saved.config, asked.config].includes(storedNumber()) && [saved.key, asked.key].includes(storedKey()));
      // Both writers always have a call under way, so only a file that is half made or unacknowledged counts.
      return { ms: 300, isCut: drafts().length > 0 || storedNumber() !== saved.config || storedKey() !== saved.key };
    },
  },
  'init --force': {
    share: 0.1,
    async strike(delay) {
      const [before, number, copy] = [storedNumber(), serial++, `${base}/config.json.old-1`];
      writeFileSync(`${project}/new.json`, configWith(number));
      const { printed, wasKilled, ms } = await command(['init', '--from', 'new.json', '--force'], () => existsSync(copy), delay);
      assert(storedNumber() === number || (storedNumber() === before && wasKilled && !printed));
      if (storedNumber() === number) assert(readFileSync(copy, 'utf8').includes(String(10_000 + before)));
      if (printed) counts.writes++;
      rmSync(copy);
      return { ms, isCut: storedNumber() === before };
    },
  },
  'the first start of a store': {
    share: 0.1,
    async strike(delay) {
      const fresh = `${scratch}/fresh-${serial++}`;
      const add = ['--base-dir', fresh, 'kb', 'add', '--json', '--problem', 'The first'];
      const { printed, ms } = await command(add, () => existsSync(`${fresh}/glassbox.sqlite`), delay);
      const stored = json('--base-dir', fresh, 'kb', 'export').length;
      assert(stored === 1 || !printed);
      cli(...add);
      checkIntegrity(fresh);
      return { ms, isCut: stored === 0 };
    },
  },
};

function checkIntegrity(folder) {
  const script = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("INSERT INTO kb_index (kb_index) VALUES ('integrity-check')")
print(*db.execute("PRAGMA integrity_check"), *db.execute("PRAGMA foreign_key_check"))
db.close()`;
  assert.equal(execFileSync('python3', ['-c', script, `${folder}/glassbox.sqlite`], { encoding: 'utf8' }).trim(), "('ok',)");
}

async function checkRecovery() {
  await eventually('no process is left', () => processesIn(project).length === 0);
  // Until its command starts, a run has no supervisor to remove its scratch folder. A later run sweeps that up.
  for (const folder of readdirSync(temp)) {
    assert(!existsSync(`${temp}/${folder}/started`), `${folder} outlived its command`);
    lastScratchLeft = Math.max(lastScratchLeft, statSync(`${temp}/${folder}`).mtimeMs);
  }
  assert(json('runs', '--json').every(({ status }) => status !== 'RUNNING'));
  const stored = new Set(json('kb', 'export', '--repo', 'shop').map(({ id }) => id));
  for (const id of entries) assert(stored.has(id), `${id} is lost`);
  checkIntegrity(base);
  // The next write clears what a killed one left.
  if (drafts().length > 0) counts.inDraft++;
  writeFileSync(`${project}/new.json`, configWith(serial++));
  if (drafts().length > 0) cli('init', '--from', 'new.json', '--force', '--api-key', 'not-a-key');
  rmSync(`${base}/config.json.old-1`, { force: true });
  assert.deepEqual(drafts(), []);
}

try {
  writeFileSync(`${base}/config.json`, configWith(serial++));
  writeFileSync(`${base}/auth.json`, JSON.stringify({ openai: { type: 'api_key', key: 'not-a-key-0' } }));
  const table = {};
  for (const [name, { share, strike }] of Object.entries(victims)) {
    // The first may have to compile plugins.
    const usual = Math.min((await strike()).ms, (await strike()).ms);
    const row = (table[name] = { kills: 0, 'cut short': 0 });
    await checkRecovery();
    while (row['cut short'] < Math.ceil(kills * share)) {
      assert(row.kills++ < 10 + kills, `the kills keep missing ${name}`);
      const { isCut } = await strike(random() * usual);
      if (isCut) row['cut short']++;
      await checkRecovery();
    }
  }
  console.table(table);

  const unswept = readdirSync(temp).length;
  await sleep(Math.max(0, lastScratchLeft + SWEPT_AFTER_MS - Date.now()));
  cli('run', '--', 'sleep 1');
  assert.deepEqual(readdirSync(temp), []);
  const finished = json('runs', '--json').filter(({ status }) => status !== 'KILLED').map(({ run_id }) => run_id);
  assert.deepEqual(readdirSync(`${base}/runs`).sort(), finished.sort());
  for (const repo of imports) assert.equal(json('kb', 'export', '--repo', repo).length, IMPORTED);
  console.log(`kept: all ${counts.runs} runs, ${entries.size} entries, ${imports.size} imports and ${counts.writes} config writes that were acknowledged`);
  console.log(`${counts.inWal} kills left a part of an import in the WAL, and ${counts.inDraft} a draft of a config file`);
  console.log(`${unswept} scratch folders of runs that had not started their command were left for a later run to sweep`);
} finally {
  rmSync(scratch, { recursive: true, maxRetries: 5 });
}
