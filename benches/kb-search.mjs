// GLASSBOX=path/to/glassbox node benches/kb-search.mjs [REPORTS.jsonl]   (after `npm install` in benches/)
//
// The time of `search_knowledge` through the official client, at 10,000 and 100,000 approved entries of one repository,
// and of `glassbox kb search` as a whole process. Words follow Zipf's law; given a file of `{title, body}`, entries are
// instead shuffled from its lines. A third of the queries are three words, a third a title, and a third a whole entry.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { glassbox, median } from './common.mjs';

const QUERIES = 300;
const VOCABULARY = 200_000;
let seed = 6;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const pick = (list) => list[Math.floor(random() * list.length)];

function source(file) {
  const words = (count) => times(count, () => `w${Math.floor(VOCABULARY ** random()).toString(36)}x`.replace(/\d/g, (d) => 'aeiouybcdf'[d])).join(' ');
  if (!file) return () => ({ problem: words(9), rootCause: words(80) });
  const reports = readFileSync(file, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
  const lines = reports.flatMap(({ body }) => body.split('\n').filter((line) => line.trim()));
  return () => ({ problem: `${pick(reports).title} ${words(1)}`, rootCause: times(8, () => pick(lines)).join('\n') });
}

async function timed(queries, ask) {
  const spent = [];
  for (const query of queries) {
    const began = performance.now();
    await ask(query);
    spent.push(performance.now() - began);
  }
  return `median ${median(spent).toFixed(1)} ms, p95 ${spent.toSorted((a, b) => a - b)[Math.floor(spent.length * 0.95)].toFixed(1)} ms`;
}

const next = source(process.argv[2]);
for (const size of [10_000, 100_000]) {
  const base = mkdtempSync(`${tmpdir()}/glassbox-kb-`);
  const entries = times(size, (n) => ({ id: `e${n}`, repo: 'bench', status: 'approved', ...next() }));
  writeFileSync(`${base}/entries.json`, JSON.stringify(entries));
  const began = performance.now();
  execFileSync(glassbox, ['--base-dir', base, 'kb', 'import', `${base}/entries.json`]);
  console.log(`${size} entries, imported in ${((performance.now() - began) / 1000).toFixed(1)} s`);

  const forms = [({ problem }) => problem.split(' ').slice(0, 3).join(' '), ({ problem }) => problem, (entry) => `${entry.problem}\n${entry.rootCause}`];
  const queries = times(QUERIES, (n) => forms[n % forms.length](pick(entries)));
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: glassbox, args: ['--base-dir', base, 'mcp'] }));
  let found = 0;
  const overMcp = await timed(queries, async (query) => {
    const reply = await client.callTool({ name: 'search_knowledge', arguments: { query, repo: 'bench' } });
    found += Number(JSON.parse(reply.content[0].text).entries.length > 0);
  });
  await client.close();
  console.log(`  search_knowledge: ${overMcp}; ${found} of ${QUERIES} found something`);
  console.log(`  kb search: ${await timed(queries, (input) => execFileSync(glassbox, ['--base-dir', base, 'kb', 'search', '-'], { input }))}`);
  rmSync(base, { recursive: true });
}
