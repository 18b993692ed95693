// The binary under test, with a base directory of its own that starts empty.

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const REPOSITORY = resolve(import.meta.dirname, '../..');
const BINARY = process.env.WORKBENCH_BINARY ?? join(REPOSITORY, 'target/debug/glassbox');

/** The machine's keys must not pay for a test, and neither the run nor the CI job that these tests are part of is the service's. */
const isForeign = (name: string) =>
  /_API_KEY$|^(HOST|CI|NODE_OPTIONS)$|^(GLASSBOX_(?!CACHE_DIR)|GITHUB_|DEBUG_AGENT_|PW_|PLAYWRIGHT_|TEST_)/.test(name);

export class Glassbox {
  readonly dir = mkdtempSync(join(tmpdir(), 'workbench-'));
  readonly baseDir = join(this.dir, 'base');
  /** Known once `serve` has answered. */
  url = '';
  /** The one that was printed, if there is no config. */
  consoleToken = '';
  private readonly children: ChildProcess[] = [];

  configure(config: object) {
    mkdirSync(this.baseDir, { recursive: true });
    writeFileSync(join(this.baseDir, 'config.json'), JSON.stringify(config));
  }

  /** A file of the base directory, as JSON. */
  read(name: string) {
    return JSON.parse(readFileSync(join(this.baseDir, name), 'utf8'));
  }

  get token(): string {
    try {
      return this.read('config.json').server?.authToken ?? this.consoleToken;
    } catch {
      return this.consoleToken;
    }
  }

  /** A link that signs in: `link('/kb?status=pending')`. */
  link(route: string, origin = this.url) {
    return `${origin}/#${route}${route.includes('?') ? '&' : '?'}token=${this.token}`;
  }

  /** Runs a command to its end. */
  async run(args: string[], { cwd = this.dir, env = {} } = {}) {
    const child = this.spawn(args, cwd, env);
    const output = { stdout: '', stderr: '' };
    child.stdout.on('data', (text) => (output.stdout += text));
    child.stderr.on('data', (text) => (output.stderr += text));
    const [code] = await once(child, 'close');
    return { code: code as number, ...output };
  }

  /** Starts `serve`, or another command that prints its address, on a free port. Answers what it printed. */
  async serve(args = ['serve'], env: Record<string, string> = {}): Promise<string> {
    const child = this.spawn(args, this.dir, { PORT: '0', ...env });
    let printed = '';
    await new Promise<void>((listening, failed) => {
      function note(text: string) {
        printed += text;
        if (/http:\/\/127\.0\.0\.1:\d+.*\n/.test(printed)) listening();
      }
      child.stdout.on('data', note);
      child.stderr.on('data', note);
      child.on('close', () => failed(new Error(`glassbox ${args.join(' ')} has ended: ${printed}`)));
    });
    this.url = /http:\/\/127\.0\.0\.1:\d+/.exec(printed)![0];
    await fetch(`${this.url}/healthz`);
    this.consoleToken = /token=([\w-]+)/.exec(printed)?.[1] ?? '';
    return printed;
  }

  /** The JSON of a call that must succeed. */
  async api(method: string, path: string, json?: unknown) {
    const headers = { Authorization: `Bearer ${this.token}`, 'Content-Type': 'application/json' };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(json) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  /** Changes the config as a colleague would. */
  // oxlint-disable-next-line no-explicit-any -- it is JSON
  async changeConfig(change: (config: any) => unknown) {
    const config = await this.api('GET', '/api/config');
    change(config);
    await this.api('PUT', '/api/config', config);
  }

  /** As in a crash. */
  async kill() {
    const alive = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(alive.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }

  async dispose() {
    await this.kill();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  private spawn(args: string[], cwd: string, more: Record<string, string>) {
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isForeign(name)));
    const env = {
      GLASSBOX_CACHE_DIR: join(REPOSITORY, 'target/tmp/cache'),
      ...inherited,
      GLASSBOX_BASE_DIR: this.baseDir,
      GLASSBOX_HOME: join(this.dir, 'home'),
      ...more,
    };
    const child = spawn(BINARY, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
    child.stdout.setEncoding('utf8');
    child.stderr.setEncoding('utf8');
    this.children.push(child);
    return child;
  }
}
