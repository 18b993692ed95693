// A small repository with a bug, a service that is set up for it, and what a model might say about it.

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { test as base, expect, type Glassbox } from './harness';
import { KEY, startModel, type Model } from './model';

const INVOICE = `export function total(lines, taxRate) {
  const net = lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
  return Math.floor(net * (1 + taxRate) * 100) / 100;
}
`;

export const QUESTION = 'Why are some invoice totals one cent too low?';

export const CONCLUSION = {
  summary: 'Invoice totals lose a cent when tax leaves a binary fraction just below the true amount.',
  rootCause: '`total` cuts the amount off with `Math.floor`, so 21.989999… becomes 21.98.',
  fix: 'Keep amounts in whole cents, and round once with `Math.round`.',
  evidence: ['src/invoice.js:3', 'src/tax.js:12'],
  repro: 'npm test -- invoice',
  tags: ['rounding', 'invoice'],
  confidence: 0.9,
};

/** Makes the repository, and answers its URL. */
export function makeRemote(glassbox: Glassbox): string {
  const dir = join(glassbox.dir, 'billing.git');
  mkdirSync(join(dir, 'src'), { recursive: true });
  writeFileSync(join(dir, 'src/invoice.js'), INVOICE);
  const git = (...args: string[]) =>
    execFileSync(
      'git',
      ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false', ...args],
      { cwd: dir },
    );
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git('commit', '--quiet', '--message=Add invoices');
  return `file://${dir}`;
}

export const test = base.extend<{ model: Model; service: Glassbox }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  async model({}, use) {
    const model = await startModel();
    await use(model);
    model.stop();
  },

  /** Running, with the scripted model and a clone of the repository. */
  async service({ glassbox, model }, use) {
    glassbox.configure({
      model: model.config,
      repos: [{ name: 'billing', url: makeRemote(glassbox) }],
      server: { authToken: 'a-token-for-these-tests' },
    });
    await glassbox.run(['sync']);
    await glassbox.serve();
    await glassbox.api('POST', '/api/auth', { provider: model.config.provider, key: KEY });
    await use(glassbox);
  },
});

export const button = (page: Pick<Page, 'getByRole'>, name: string) => page.getByRole('button', { name, exact: true });
export const field = (page: Pick<Page, 'getByLabel'>, label: string) =>
  page.getByLabel(new RegExp(`^${label}( optional)?$`));
export const goTo = (page: Page, name: string) =>
  page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();

export async function send(page: Page, label: 'Question' | 'Message', text: string) {
  await page.getByRole('textbox', { name: label }).fill(text);
  await page.keyboard.press('Enter');
}

export const card = (page: Page, name: string) =>
  page.locator('.card').filter({ has: page.getByRole('heading', { name, exact: true }) });

export const chooseFile = (page: Page, name: string, text: string) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

/** The field is marked, has the focus, and says why. */
export async function expectRefused(control: Locator, why: RegExp) {
  await expect(control).toHaveAttribute('aria-invalid', 'true');
  await expect(control).toHaveAccessibleDescription(why);
  await expect(control).toBeFocused();
}

/** Tries a reload, and answers whether the browser asked first. If it did, the page stays. */
export async function asksBeforeReload(page: Page): Promise<boolean> {
  const asked = page.waitForEvent('dialog').then((dialog) => dialog.dismiss().then(() => true));
  const reloaded = page.waitForEvent('load').then(() => false);
  await page.evaluate(() => void setTimeout(() => location.reload()));
  for (const outcome of [asked, reloaded]) outcome.catch(() => {});
  return Promise.race([asked, reloaded]);
}
