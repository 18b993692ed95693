// GLASSBOX=path/to/glassbox node tests/api/mcp-conformance.mjs   (after `scripts/setup test`)
//
// Runs the server scenarios of the official MCP conformance suite against `glassbox serve`. A scenario must pass without
// a warning unless it is listed here as not applying, so one that a later suite adds cannot go unnoticed.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { glassbox, root, serve } from '../../benches/common.mjs';

const SUITE = process.env.CONFORMANCE ?? `${root}/tests/node_modules/@modelcontextprotocol/conformance/dist/index.js`;

const AS_THEY_ARE = ['server-initialize', 'ping', 'tools-list', 'server-sse-multiple-streams', 'dns-rebinding-protection'];

// These call a tool of the suite's own example server by name. A relay puts a call of ours in its place, and changes
// nothing else. Without it, the first two would pass on the mere error that there is no such tool.
const WITH_OUR_TOOL = {
  'tools-call-simple-text': { test_simple_text: ['query_telemetry', { run_id: 'latest', sandbox_id: 'shop', query: { type: 'tests' } }] },
  'tools-call-error': { test_error_handling: ['query_telemetry', { run_id: 'none-such', query: { type: 'tests' } }] },
  'tools-call-image': { test_image_content: ['query_telemetry', { run_id: 'latest', sandbox_id: 'shop', query: { type: 'screenshot' } }] },
  'tools-call-with-progress': { test_tool_with_progress: ['run_test_and_get_summary', { entry_command: 'sleep 7' }] },
};

// By the reason. `unless` is the capability whose declaration would end that reason.
const NOT_APPLYING = [
  {
    why: 'it offers no resources',
    unless: 'resources',
    scenarios: ['list', 'read-text', 'read-binary', 'templates-read', 'subscribe', 'unsubscribe'].map((name) => `resources-${name}`),
  },
  {
    why: 'it offers no prompts',
    unless: 'prompts',
    scenarios: ['list', 'get-simple', 'get-with-args', 'get-embedded-resource', 'get-with-image'].map((name) => `prompts-${name}`),
  },
  { why: 'it offers no completions', unless: 'completions', scenarios: ['completion-complete'] },
  { why: 'it sends no log messages', unless: 'logging', scenarios: ['logging-set-level', 'tools-call-with-logging'] },
  { why: "no tool asks the client's model", scenarios: ['tools-call-sampling'] },
  { why: 'no tool asks the user', scenarios: ['tools-call-elicitation', 'elicitation-sep1034-defaults', 'elicitation-sep1330-enums'] },
  { why: 'a reply is one text or one image', scenarios: ['tools-call-audio', 'tools-call-embedded-resource', 'tools-call-mixed-content'] },
  { why: "no tool's schema has $schema or $defs", scenarios: ['json-schema-2020-12'] },
  { why: 'no tool closes its stream before it has answered', scenarios: ['server-sse-polling'] },
];

const scratch = mkdtempSync(`${tmpdir()}/glassbox-conformance-`);
const base = `${scratch}/base`;
mkdirSync(`${base}/repos/shop`, { recursive: true });
// The suite sends no token, which the service allows on loopback.
writeFileSync(`${base}/config.json`, JSON.stringify({ repos: [{ name: 'shop', workdir: `${base}/repos/shop`, permissions: { bash: { allow: ['^sleep\\b'] } } }] }));

function storeARunWithAScreenshot() {
  const line = ['npx', 'playwright', 'test', 'short', '-g', 'fails', '--output', `${scratch}/playwright`];
  const { status, stdout } = spawnSync(glassbox, ['run', '--base-dir', base, '--sandbox-id', 'shop', '--', ...line], { cwd: `${root}/tests/fixtures/browser` });
  assert.equal(status, 1, String(stdout));
}

async function relayTo(url) {
  const ours = Object.assign({}, ...Object.values(WITH_OUR_TOOL));
  const relay = createServer(async (request, response) => {
    const { 'content-length': _, ...headers } = request.headers;
    let body = await text(request);
    const message = body && JSON.parse(body);
    if (message.method === 'tools/call') {
      [message.params.name, message.params.arguments] = ours[message.params.name];
      body = JSON.stringify(message);
    }
    const passed = send(url, { method: request.method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    response.on('close', () => passed.destroy());
    passed.on('error', () => response.destroy()).end(body);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return relay;
}

/** The checks of one scenario. */
async function run(scenario, url) {
  const results = `${scratch}/${scenario}`;
  const suite = spawn(process.execPath, [SUITE, 'server', '--url', url, '--scenario', scenario, '--output-dir', results], { stdio: ['ignore', 'ignore', 'inherit'], timeout: 120_000 });
  await once(suite, 'exit');
  return JSON.parse(readFileSync(`${results}/${readdirSync(results)[0]}/checks.json`, 'utf8'));
}

async function capabilitiesOf(service) {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'conformance', version: '1' } };
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const answer = await service.call('/mcp', { jsonrpc: '2.0', id: 1, method: 'initialize', params }, headers);
  return JSON.parse((await answer.text()).match(/\{"jsonrpc".*/)[0]).result.capabilities;
}

const service = await serve(base);
const relay = await relayTo(`${service.url}/mcp`);
try {
  const listed = spawnSync(process.execPath, [SUITE, 'list', '--server'], { encoding: 'utf8' });
  const all = Array.from(listed.stdout.matchAll(/^ {2}- (\S+)/gm), ([, name]) => name);
  const applying = [...AS_THEY_ARE, ...Object.keys(WITH_OUR_TOOL)];
  assert.deepEqual(all.sort(), [...applying, ...NOT_APPLYING.flatMap(({ scenarios }) => scenarios)].sort());
  const capabilities = await capabilitiesOf(service);
  for (const { why, unless } of NOT_APPLYING) assert(!capabilities[unless], `it is no longer true that ${why}`);

  storeARunWithAScreenshot();
  for (const scenario of applying) {
    const checks = await run(scenario, scenario in WITH_OUR_TOOL ? `http://127.0.0.1:${relay.address().port}/mcp` : `${service.url}/mcp`);
    const judged = checks.filter(({ status }) => status !== 'INFO');
    assert(judged.length > 0 && judged.every(({ status }) => status === 'SUCCESS'), JSON.stringify(checks, null, 2));
    if (scenario === 'tools-call-simple-text') assert(!judged[0].details.result.isError, JSON.stringify(checks));
    console.log(`passed  ${scenario}`);
  }
  for (const { why, scenarios } of NOT_APPLYING) console.log(`not applying, as ${why}: ${scenarios.join(', ')}`);
  console.log(`${applying.length} of ${all.length} scenarios apply, and all pass`);
} finally {
  relay.close().closeAllConnections();
  await service.stop();
  rmSync(scratch, { recursive: true });
}
