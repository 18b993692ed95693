import { cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BUDGET, call, connect, readable, run, scratch, tokens } from './lib.mjs';

const PORT = process.env.SCORE_PORT ?? '4510';
const BACKENDS = ['named', 'unnamed', 'web-server'];
const WEB_SERVER_CONFIG = `import config from './plain.config';
export default { ...config, webServer: { command: 'node .run/${PORT}/server/main.js', port: ${PORT}, env: { PORT: '${PORT}' } } };
`;

/** A copy of the app, with its dependencies. */
function install(source, backend) {
  const copy = join(scratch(), basename(source));
  cpSync(source, copy, { recursive: true, filter: (path) => !['node_modules', '.venv', '.run'].includes(basename(path)) });
  run('./setup.sh', [], { cwd: copy });
  if (backend === 'web-server') {
    renameSync(join(copy, 'playwright.config.ts'), join(copy, 'plain.config.ts'));
    writeFileSync(join(copy, 'playwright.config.ts'), WEB_SERVER_CONFIG);
  }
  return copy;
}

async function summarize(cwd, fault, backend) {
  const stack = JSON.parse(run('./stack.sh', ['up', fault.name, PORT], { cwd }).trim().split('\n').at(-1));
  const stop = () => run('./stack.sh', ['down', PORT], { cwd });
  // The planted fault stays, for Playwright to start.
  if (backend === 'web-server') stop();
  const named = { target_containers: stack.containers, log_files: stack.log_files, source_map_base_path: stack.source_maps };
  let client;
  try {
    client = await connect({ cwd, env: stack.env });
    return await call(client, 'run_test_and_get_summary', { entry_command: fault.command, wait_ms: 0, ...(backend === 'named' && named) });
  } finally {
    await client?.close();
    stop();
  }
}

/** A fault is diagnosed when one reply, with no earlier runs, holds all its facts within budget and no secret. */
export async function app(dir, only, backend) {
  if (!BACKENDS.includes(backend)) throw new Error(`--backend takes ${BACKENDS.join(', ')}`);
  const cwd = install(dir, backend);
  const faults = JSON.parse(readFileSync(join(cwd, 'faults.json'), 'utf8')).filter((f) => !only || f.name === only);
  let diagnosed = 0;
  for (const fault of faults) {
    const reply = await summarize(cwd, fault, backend);
    const shown = (pattern) => [reply, readable(reply)].some((text) => new RegExp(pattern, 'i').test(text));
    const problems = fault.facts.filter((fact) => !fact.any.some(shown)).map((fact) => `missing: ${fact.what}`);
    if (tokens(reply) > BUDGET) problems.push('over budget');
    if (fault.absent.some((secret) => reply.includes(secret))) problems.push('leaks a secret');
    if (problems.length === 0) diagnosed += 1;
    console.log(`${fault.name}: ${tokens(reply)} tokens; ${problems.join('; ') || 'diagnosed'}`);
    if (only) console.log(reply);
  }
  return [diagnosed / faults.length, `${diagnosed}/${faults.length} faults diagnosed in one call`];
}
