import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { glassbox as binary } from '../common.mjs';

export { binary };
export const BUDGET = 1000;
export const tokens = (text) => encode(text.trim(), { disallowedSpecial: new Set() }).length;
export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

const scratchRoot = mkdtempSync(join(tmpdir(), 'glassbox-score-'));
process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true }));
export const scratch = () => mkdtempSync(join(scratchRoot, 'd'));

/** Runs a program and returns its stdout; throws unless it exits 0. */
export function run(program, args, options = {}) {
  const done = spawnSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 28, timeout: 900_000, ...options });
  if (done.status !== 0) throw new Error(`${program} ${args[0] ?? ''}: ${done.error ?? done.stderr.slice(-300).trim()}`);
  return done.stdout;
}

export const glassbox = (args, { base = scratch(), input } = {}) =>
  run(binary, args, { input, env: { ...process.env, GLASSBOX_BASE_DIR: base } });

/** An official MCP client, connected to `glassbox mcp` on a new base directory. */
export async function connect({ cwd = scratch(), env = {}, args = [] } = {}) {
  const client = new Client({ name: 'score', version: '1' });
  const fullEnv = { ...process.env, GLASSBOX_BASE_DIR: scratch(), ...env };
  await client.connect(new StdioClientTransport({ command: binary, args: ['mcp', ...args], cwd, env: fullEnv }));
  return client;
}

/** All the text that a tool call puts in front of the model. */
export async function call(client, name, args) {
  const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 });
  const parts = result.content.map((part) => part.text ?? '');
  if (result.structuredContent) parts.push(JSON.stringify(result.structuredContent));
  return parts.join('\n');
}

/** A JSON reply as a reader takes it in: values unescaped, `{source, line}` also as `source:line`. */
export function readable(reply) {
  const flatten = (value) => {
    if (value === null || typeof value !== 'object') return String(value);
    const file = value.source ?? value.file;
    const place = file && value.line ? [`${file}:${value.line}`] : [];
    return [...Object.values(value).map(flatten), ...place].join(' ');
  };
  try {
    return flatten(JSON.parse(reply));
  } catch {
    return reply;
  }
}
