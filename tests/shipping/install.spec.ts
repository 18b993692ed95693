// Each way of installing, tried in a folder outside the checkout. scripts/try-install runs this.

import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { chromium, expect, test } from '@playwright/test';
import { CHECKOUT, COMPILE_MS, freePort, newFolder, output, run, start } from './programs';

type Fault = { name: string; facts: { what: string; any: string[] }[]; absent: string[] };
type Name = 'glassbox' | 'debug-agent';
/** Installs into a folder, and answers how a command of the package is then called. */
type Way = (prefix: string) => Promise<(name: Name) => string[]>;

const DIST = process.env.DIST!;
const IS_MACOS = process.platform === 'darwin';
const FAULTSHOP = join(CHECKOUT, 'examples/faultshop');
const FAULT = (JSON.parse(readFileSync(`${FAULTSHOP}/faults.json`, 'utf8')) as Fault[]).find(
  ({ name }) => name === 'backend-exception',
)!;

let work: string;
let user: { cwd: string; env: Record<string, string> };

function built(ending: RegExp) {
  const names = readdirSync(DIST).filter((name) => ending.test(name));
  expect(names, `${DIST} holds one ${ending}`).toHaveLength(1);
  return join(DIST, names[0]);
}

const archive = () => built(/\.tar\.gz$/);
const npmPackage = () => built(/\.tgz$/);
const wheel = () => built(/\.whl$/);
const inBin = (prefix: string) => (name: Name) => [join(prefix, 'bin', name)];

async function isRunning(pidFile: string) {
  const pid = readFileSync(pidFile, 'utf8').trim();
  expect(pid).toMatch(/^\d+$/);
  return /^[^Z]/.test((await run(['ps', '-o', 'stat=', '-p', pid])).stdout.trim());
}

async function unpack(prefix: string) {
  mkdirSync(prefix);
  const members = [...(IS_MACOS ? [] : ['--wildcards']), '*/bin', '*/share'];
  await output(['tar', '-xzf', archive(), '-C', prefix, '--strip-components=1', ...members]);
  return inBin(prefix);
}

const WAYS: Record<string, Way> = {
  async cargo(prefix) {
    const source = ['--locked', '--git', `file://${CHECKOUT}`];
    await output(['cargo', 'install', ...source, '--root', prefix, 'glassbox'], { cwd: work });
    return inBin(prefix);
  },
  archive: unpack,
  async npm(prefix) {
    await output(['npm', 'install', '--global', '--ignore-scripts', '--prefix', prefix, npmPackage()], user);
    return inBin(prefix);
  },
  async npx() {
    const npx = ['npx', '--yes', '--script-shell=bash'];
    return (name) => [...npx, ...(name === 'glassbox' ? [`file:${npmPackage()}`] : ['--package', npmPackage(), name])];
  },
  async pip(prefix) {
    await output(['python3', '-m', 'venv', prefix]);
    await output([`${prefix}/bin/pip`, 'install', '--no-index', wheel()], user);
    return inBin(prefix);
  },
  async 'uv tool'(prefix) {
    await output(['uv', 'tool', 'install', wheel()], {
      ...user,
      env: { ...user.env, UV_TOOL_BIN_DIR: `${prefix}/bin` },
    });
    return inBin(prefix);
  },
  async uvx() {
    return (name) => ['uvx', '--from', wheel(), name];
  },
};

test.beforeAll(async () => {
  work = newFolder();
  const cwd = join(work, 'faultshop');
  cpSync(FAULTSHOP, cwd, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !/\/\.(run|glassbox)$/.test(path),
  });
  // A new user, whose package managers fetch nothing.
  const env = { PATH: process.env.PATH!, HOME: join(work, 'home'), npm_config_offline: 'true', UV_OFFLINE: '1' };
  mkdirSync(env.HOME);
  // Playwright's download lies in the real home folder.
  const downloaded = existsSync(chromium.executablePath()) ? chromium.executablePath() : '';
  user = { cwd, env: { ...env, CHROMIUM: process.env.CHROMIUM ?? downloaded } };
});

test.afterAll(() => rmSync(work, { recursive: true }));

for (const [way, install] of Object.entries(WAYS)) {
  test.describe(`through ${way}`, () => {
    let command: (name: Name) => string[];
    const glassbox = (...args: string[]) => [...command('glassbox'), ...args];

    test.beforeAll(async () => {
      test.setTimeout(COMPILE_MS);
      command = await install(join(work, `with ${way}`));
    });

    test('it names the cause of a planted fault', async () => {
      const port = String(await freePort());
      const stack = JSON.parse(await output(['./stack.sh', 'up', FAULT.name, port], user));
      const job = glassbox('run', '--json', '--log-file', stack.log_files[0], '--', 'npx playwright test');
      const { code, stdout, stderr } = await run(job, { ...user, env: { ...user.env, ...stack.env } });
      await output(['./stack.sh', 'down', port], user);
      expect(code, stderr).toBe(1);
      for (const { what, any } of FAULT.facts) expect(stdout, what).toMatch(new RegExp(any.join('|'), 'i'));
      for (const secret of FAULT.absent) expect(stdout).not.toContain(secret);
    });

    test('debug-agent is a second name', async () => {
      expect(await output([...command('debug-agent'), 'serve', '--help'], user)).toContain('Usage: debug-agent serve');
    });

    test('an MCP client gets a summary', async () => {
      const [program, ...args] = glassbox('mcp');
      const client = new Client({ name: 'shipping', version: '1' });
      await client.connect(new StdioClientTransport({ command: program, args, ...user }), { timeout: 120_000 });
      expect(client.getServerVersion()?.name).toContain('glassbox');
      const input = { entry_command: 'echo "Error: 7 is not $((2 * 4))" >&2; exit 1' };
      const reply = await client.callTool({ name: 'run_test_and_get_summary', arguments: input });
      await client.close();
      expect(JSON.stringify(reply.content)).toContain('7 is not 8');
    });

    test("a project's config gets the bare name, if it is installed", async () => {
      const [cwd, [program, ...rest]] = [mkdtempSync(join(work, 'project-')), command('glassbox')];
      const env = { ...user.env, PATH: `${dirname(program)}:${user.env.PATH}` };
      await output(glassbox('mcp', 'install', 'claude-code'), { cwd, env });
      const entry = JSON.parse(readFileSync(join(cwd, '.mcp.json'), 'utf8')).mcpServers.glassbox;
      expect(entry.command).toMatch(rest.length > 0 ? /^\/.*glassbox$/ : /^glassbox$/);
    });

    test("input, exit codes and the user's own python reach through", async () => {
      expect(await output(glassbox('digest', '-'), user, 'ERROR the pool is empty\n')).toContain('the pool is empty');
      const probe = 'python3 -c "import sys; print(sys.prefix)"';
      expect((await run(glassbox('run', '--', `${probe} >prefix; exit 42`), user)).code).toBe(42);
      expect(readFileSync(join(user.cwd, 'prefix'), 'utf8').trim()).toBe(await output(['sh', '-c', probe], user));
    });

    test('SIGTERM ends the run and its command', async () => {
      const pidFile = join(work, `${way}.pid`);
      const { child, ended } = start(glassbox('run', '--', `echo $$ >'${pidFile}'; exec sleep 100`), user);
      await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8')).toBeTruthy();
      child.kill('SIGTERM');
      expect((await ended).code).toBe(143);
      expect(await isRunning(pidFile)).toBe(false);
    });

    test('a daemon that the command leaves behind is ended', async () => {
      const pidFile = join(work, `${way}.daemon`);
      const daemon = `child_process.spawn(process.execPath, ["-e", "setTimeout(() => {}, 1e5)"], { detached: true })`;
      const line = `node -e 'console.log(String(${daemon}.pid)); process.exit()' >'${pidFile}'`;
      expect(await output(glassbox('run', '--json', '--', line), user)).toContain('left running');
      expect(await isRunning(pidFile)).toBe(false);
    });
  });
}

test.describe('the files', () => {
  test('match their checksums', async () => {
    const checked = await output([IS_MACOS ? 'shasum' : 'sha256sum', '--check', 'SHA256SUMS'], { cwd: DIST });
    expect(checked.split('\n')).toHaveLength(3);
  });

  test('give man and bash what they look for', async () => {
    const prefix = join(work, 'manual');
    await unpack(prefix);
    expect(await output(['man', '-M', `${prefix}/share/man`, 'glassbox-run'])).toContain('--log-file');
    const complete =
      'source "$0"; COMP_WORDS=(glassbox dig); COMP_CWORD=1; _glassbox glassbox dig glassbox; echo $COMPREPLY';
    expect(await output(['bash', '-c', complete, `${prefix}/share/bash-completion/completions/glassbox`])).toBe(
      'digest',
    );
  });

  test('say which machines they are for', async () => {
    const manifest = JSON.parse(await output(['tar', '-xzOf', npmPackage(), 'package/package.json']));
    expect(manifest).toMatchObject({ os: [process.platform], cpu: [process.arch] });
    expect(manifest.libc).toEqual(IS_MACOS ? undefined : ['glibc']);
    const [binary] = (await unpack(join(work, 'symbols')))('glassbox');
    if (IS_MACOS) {
      const oldest = (await output(['otool', '-l', binary])).match(/minos (\d+)/)?.[1];
      return expect(Number(wheel().match(/macosx_(\d+)_/)?.[1])).toBeGreaterThanOrEqual(Number(oldest));
    }
    const needed = (await output(['objdump', '--private-headers', binary])).matchAll(/GLIBC_2\.(\d+)/g);
    const newest = Math.max(...Array.from(needed, ([, minor]) => Number(minor)));
    expect(newest).toBeGreaterThan(0);
    expect(Number(wheel().match(/manylinux_2_(\d+)_/)?.[1])).toBeGreaterThanOrEqual(newest);
  });
});
