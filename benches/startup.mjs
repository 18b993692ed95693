// GLASSBOX=path/to/glassbox node benches/startup.mjs   (after `npm install` in benches/)
//
// Spawn to `tools/list`, idle memory and the listing's tokens, beside @playwright/mcp, through the
// official client. The two servers take turns, and the figures are medians.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { glassbox, median } from './common.mjs';

const ROUNDS = 15;
const servers = {
  glassbox: { command: glassbox, args: ['mcp'], env: { GLASSBOX_SAVEPOINT_CONTAINER: 'lists-every-tool' } },
  '@playwright/mcp': { command: process.execPath, args: [`${import.meta.dirname}/node_modules/@playwright/mcp/cli.js`] },
};

async function measure(server) {
  const client = new Client({ name: 'bench', version: '1' });
  const transport = new StdioClientTransport(server);
  const began = performance.now();
  await client.connect(transport);
  const listing = await client.listTools();
  const ms = performance.now() - began;
  await sleep(300);
  const mib = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${transport.pid}/status`, 'utf8'))[1] / 1024;
  await client.close();
  return { ms, mib, tokens: encode(JSON.stringify(listing)).length };
}

const samples = Object.fromEntries(Object.keys(servers).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, server] of Object.entries(servers)) samples[name].push(await measure(server));
}
for (const [name, rounds] of Object.entries(samples)) {
  const [ms, mib, tokens] = ['ms', 'mib', 'tokens'].map((key) => median(rounds.map((round) => round[key])));
  console.log(`${name}: ${ms.toFixed(1)} ms to tools/list, ${mib.toFixed(1)} MiB idle, ${tokens} tokens`);
}
