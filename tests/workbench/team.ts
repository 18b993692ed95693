// A team's side of the service: named tokens, and git checkouts whose CI jobs push their runs.

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { expect, PLANTED, type Glassbox } from './harness';

export const JOBS = 'https://ci.example.com';

/** `BREAK` names the test that fails. */
const TESTS = `import { test } from 'node:test';
test('totals an invoice', () => {
  if (process.env.BREAK === 'total') throw new RangeError(${JSON.stringify(`no tax rate for ${PLANTED}`)});
});
test('mails a receipt', () => {
  if (process.env.BREAK === 'mail') throw new Error('the mail server hung up');
});
`;

/** Answers its secret. */
export const makeToken = async (service: Glassbox, name: string, role: string, repos?: string[]): Promise<string> =>
  (await service.api('POST', '/api/tokens', { name, role, repos })).token;

export const signedIn = (page: Page) => page.getByRole('group', { name: 'Signed in' });

export const linkWith = (service: Glassbox, token: string, route: string) =>
  `${service.url}/#${route}${route.includes('?') ? '&' : '?'}token=${token}`;

interface Job {
  branch: string;
  number: number;
  attempt?: number;
  breaks?: 'total' | 'mail';
}

export class Checkout {
  private readonly dir: string;

  constructor(
    private readonly service: Glassbox,
    private readonly repo: string,
    private readonly token: string,
  ) {
    this.dir = join(service.dir, 'checkouts', repo);
    mkdirSync(this.dir, { recursive: true });
    writeFileSync(join(this.dir, 'invoice.test.mjs'), TESTS);
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('add', '.');
  }

  /** Answers its hash. */
  commit(message: string) {
    this.git('commit', '--quiet', '--allow-empty', `--message=${this.repo}: ${message}`);
    return this.git('rev-parse', 'HEAD');
  }

  /** Runs the tests as a job of GitHub Actions would, on a machine of its own. Answers the link that it printed. */
  async push(job: Job): Promise<{ link: string; id: string }> {
    const { branch, number, attempt = 1, breaks } = job;
    const env = {
      GLASSBOX_BASE_DIR: mkdtempSync(`${this.dir}-`),
      GLASSBOX_SERVER: this.service.url,
      GLASSBOX_SERVER_TIMEOUT_MS: '60000',
      GLASSBOX_TOKEN: this.token,
      GLASSBOX_REPO: this.repo,
      GITHUB_ACTIONS: 'true',
      GITHUB_SERVER_URL: JOBS,
      GITHUB_REPOSITORY: `shop/${this.repo}`,
      GITHUB_WORKFLOW: 'CI',
      GITHUB_JOB: 'test',
      GITHUB_RUN_ID: String(number),
      GITHUB_RUN_ATTEMPT: String(attempt),
      GITHUB_REF_NAME: branch,
      BREAK: breaks ?? '',
    };
    const ran = await this.service.run(['run', '--push', '--no-examine', '--', 'node', '--test'], {
      cwd: this.dir,
      env,
    });
    const printed = ran.stdout + ran.stderr;
    expect(ran.code, printed).toBe(breaks ? 1 : 0);
    const [link, id] = /http:\S+\/#\/runs\/([\w-]{36})/.exec(printed) ?? [];
    expect(link, printed).toBeDefined();
    return { link: link!, id: id! };
  }

  private git(...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    return execFileSync('git', [...identity, ...args], { cwd: this.dir, encoding: 'utf8' }).trim();
  }
}
