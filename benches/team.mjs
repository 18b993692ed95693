// GLASSBOX=path/to/glassbox node benches/team.mjs [STORED RUNS]...   (10000 100000 unless given)
//
// Pushes runs until the service has so many, and at each size times a push, the lists and a summary's history. The store is
// SQLite, or the empty one that GLASSBOX_DATABASE_URL and GLASSBOX_OBJECT_STORE name.
//
// The runs are real ones of 50 tests, sent again under other ids: ten repositories, four jobs a commit, half of the commits on
// main, and one commit in five red, of one of ten causes.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { glassbox, serve } from './common.mjs';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 100_000];
const [TOKEN, SAMPLES, AT_ONCE] = ['of-the-benchmark', 200, 8];
const THINGS = ['cart', 'invoice', 'coupon', 'parcel', 'refund', 'ledger', 'session', 'catalog', 'voucher', 'account'];
const scratch = mkdtempSync(`${tmpdir()}/glassbox-team-`);
const [project, base] = [`${scratch}/shop`, `${scratch}/base`];
for (const folder of [project, base]) mkdirSync(folder);

/** What `run --push` sends for a green run, and then for each cause. */
async function record() {
  const test = (name) => `test('the ${name}', () => { if (process.env.BROKEN === '${name}') throw new Error('the ${name} cannot be read'); });`;
  const names = [...THINGS, ...Array.from({ length: 40 }, (_, n) => `case ${n}`)];
  writeFileSync(`${project}/shop.test.js`, `const test = require('node:test');\n${names.map(test).join('\n')}`);
  const commit = 'git init -q && git add -A && git -c user.name=Tester -c user.email=tester@example.com commit -qm One && git rev-parse HEAD';
  const head = execFileSync('sh', ['-c', commit], { cwd: project, encoding: 'utf8' }).trim();
  const sent = [];
  const recorder = createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.method === 'PUT') Object.assign(sent.at(-1), { id: request.url.split('/').pop(), tar: gunzipSync(body).toString('latin1') });
    else sent.at(-1).recall = String(body);
    response.end('{"items": [], "isNew": true}');
  });
  await once(recorder.listen(0, '127.0.0.1'), 'listening');
  const job = { GITHUB_ACTIONS: 'true', GITHUB_JOB: 'job_X', GITHUB_REF_NAME: 'b__X', GITHUB_RUN_ID: '1', GLASSBOX_REPO: 'repo_X' };
  for (const BROKEN of ['', ...THINGS]) {
    sent.push({ head });
    const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...job, BROKEN, GLASSBOX_SERVER: `http://127.0.0.1:${recorder.address().port}` };
    await new Promise((done) => execFile(glassbox, ['run', '--push', '--no-examine', '--', 'node --test'], { cwd: project, env }, done));
    assert(sent.at(-1).tar, 'a run was not pushed');
  }
  recorder.close().closeAllConnections();
  return sent;
}

const [green, ...reds] = await record();
const hashOf = (commit) => createHash('sha1').update(String(commit)).digest('hex');
let stored = 0;

/** Each replacement is as long as what it replaces, so the archive stays whole. */
function next() {
  const [commit, job, id] = [stored >> 2, stored++ % 4, randomUUID()];
  const step = Math.floor(commit / 10);
  const run = step % 10 >= 8 ? reds[Math.floor(step / 10) % reds.length] : green;
  const branch = step % 2 ? 'main' : `b${String(step % 1000).padStart(3, '0')}`;
  const changes = [[run.id, id], [run.head, hashOf(commit)], ['repo_X', `repo_${commit % 10}`], ['job_X', `job_${job}`], ['b__X', branch]];
  return { id, body: gzipSync(Buffer.from(changes.reduce((tar, [from, to]) => tar.replaceAll(from, to), run.tar), 'latin1'), { level: 1 }) };
}

writeFileSync(`${base}/config.json`, JSON.stringify({ server: { authToken: TOKEN } }));
const service = await serve(base, { token: TOKEN, env: process.env });
const get = async (path) => (await service.call(path)).json();

async function push({ id, body }) {
  const response = await fetch(`${service.url}/api/runs/${id}`, { method: 'PUT', body, headers: { authorization: `Bearer ${TOKEN}` } });
  assert.equal(await response.text(), JSON.stringify({ id, isNew: true }));
}

async function p95(work, samples = SAMPLES) {
  const times = [];
  for (let sample = 0; sample < samples; sample++) {
    const began = performance.now();
    await work(sample);
    times.push(performance.now() - began);
  }
  return Number(times.toSorted((a, b) => a - b)[Math.ceil(samples * 0.95) - 1].toFixed(1));
}

const listing = (query) => p95(async (n) => assert((await get(`/api/runs?${query(n)}`)).items.length > 0, query(n)));
const table = {};
try {
  assert.equal((await get('/api/runs')).total, 0, 'the store is not empty');
  for (const size of sizes) {
    const [began, before] = [performance.now(), stored];
    const fill = async () => {
      while (stored < size) await push(next());
    };
    await Promise.all(Array.from({ length: AT_ONCE }, fill));
    const rate = Math.round((stored - before) / ((performance.now() - began) / 1000));
    // Until the newest commit of every repository's main is red, as then its history takes the most work.
    const bundles = Array.from({ length: 400 - (stored % 400) }, next);
    const recall = JSON.parse(reds[Math.floor((stored - 1) / 400) % reds.length].recall);
    const figures = {
      'push': await p95((n) => push(bundles[n]), bundles.length),
      'list': await listing(() => ''),
      'list of a repository': await listing((n) => `repo=repo_${n % 10}`),
      'list of its main': await listing((n) => `repo=repo_${n % 10}&branch=main`),
      'list of a commit': await listing((n) => `commit=${hashOf(n).slice(0, 8)}`),
      'list of failed runs': await listing(() => 'failed=true'),
      'list by words': await listing((n) => `q=${THINGS[n % 2]}+cannot`),
      'history of a cause': await p95(async (n) => {
        const { items } = await (await service.call('/api/recall', { ...recall, repo: `repo_${n % 10}` })).json();
        assert.match(items[0].team, /^also fails on main, since \w+$/);
      }),
      'costs': await p95(async () => assert((await get('/api/costs')).causes.length > 0), 20),
      [`pushes a second, ${AT_ONCE} at once`]: rate,
    };
    const oldest = await get(`/api/runs?offset=${stored - 1}`);
    assert.equal(oldest.total, stored, 'runs were evicted');
    for (const [name, figure] of Object.entries(figures)) table[name] = { ...table[name], [`${size} runs`]: figure };
  }
  console.log('p95 in ms');
  console.table(table);
} finally {
  await service.stop();
  rmSync(scratch, { recursive: true });
}
