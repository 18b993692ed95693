import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { button, expectRefused, field, test as base } from './billing';
import { audit, expect } from './harness';

/** Under /page it answers a web page, and anywhere else nothing. `waiting` are the requests that are still open. */
const test = base.extend<{ remote: { url: string; waiting: Set<IncomingMessage> } }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  async remote({}, use) {
    const waiting = new Set<IncomingMessage>();
    const server = createServer((request, response) => {
      if (request.url!.startsWith('/page'))
        return response.setHeader('Content-Type', 'text/html').end('<h1>Sign in</h1>');
      waiting.add(request);
      request.socket.on('close', () => waiting.delete(request));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await use({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, waiting });
    server.close().closeAllConnections();
  },
});

test('a row shows the present state of its repository, and a sync can be ended', async ({
  page,
  service,
  remote,
  expectedErrors,
}) => {
  const [dialog, row] = [page.getByRole('dialog'), page.locator('.repo')];
  const { url } = service.read('config.json').repos[0];
  async function edit(label: string, text: string) {
    await button(page, 'Edit billing').click();
    await field(dialog, label).fill(text);
    await button(dialog, 'Save').click();
    await expect(dialog).toBeHidden();
  }
  const sync = () => button(page, 'Sync billing').click();
  await page.goto(service.link('/settings/repos'));
  await expect(row).toContainText('Cloned');

  await test.step('another branch', async () => {
    await edit('Branch', 'release');
    await expect(row).toContainText(/Not synced.*release.*another URL or branch/s);
    await audit(page, 'repo-outdated');
    await sync();
    await expect(row).toContainText('Sync failed');
    expectedErrors.push(/net::ERR_/);
    await service.kill();
    await service.serve(['serve'], { PORT: new URL(service.url).port });
    await page.reload();
    await expect(row).toContainText(/Sync failed.*has no branch "release".*set its Branch to one that it has: main/s);
    await audit(page, 'repo-failed');
    await edit('Branch', '');
    await expect(row).not.toContainText(/Sync failed|Not synced/);

    execFileSync('git', ['branch', 'release'], { cwd: new URL(url) });
    writeFileSync(join(service.baseDir, 'repos/billing/src/invoice.js'), '// edited here\n');
    await edit('Branch', 'release');
    await sync();
    await expect(row, 'a sync that is skipped').toContainText(/Not synced.*local edits.*another URL or branch/s);
    await edit('Branch', '');
  });

  await test.step('a web page', async () => {
    await edit('Git URL', `${remote.url}/page`);
    await expect(row).toContainText('Not synced');
    await sync();
    await expect(row).toContainText('answers with a web page');
    await edit('Git URL', `${remote.url}/page?private_token=glpat-in-the-query`);
    await sync();
    await expect(row).toContainText('Sync failed');
    expect(JSON.stringify(await service.api('GET', '/api/repos'))).not.toContain('glpat-in-the-query');
  });

  await test.step('a remote that hangs', async () => {
    await edit('Git URL', `${remote.url}/hangs`);
    await expect(row).not.toContainText('web page');
    await sync();
    await expect.poll(() => remote.waiting.size).toBe(1);
    await page.reload();
    await expect(row).toContainText('Syncing');
    await audit(page, 'repo-syncing');
    await button(page, 'Cancel the sync of billing').click();
    await expect(row).toContainText('Not synced');
    await expect.poll(() => remote.waiting.size).toBe(0);

    await sync();
    await expect.poll(() => remote.waiting.size).toBe(1);
    await edit('Git URL', url);
    await sync();
    await expect(row).toContainText('Up to date');
    await expect.poll(() => remote.waiting.size).toBe(0);
  });
});

test('a login stays with its server, and no secret follows a URL to another', async ({
  page,
  service,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400/);
  const dialog = page.getByRole('dialog');
  const saved = (name: string) =>
    service.read('config.json').repos.find((repo: { name: string }) => repo.name === name);
  await service.api('POST', '/api/repos', { name: 'shop', url: 'https://bot:hunter2@git.example/shop.git' });
  await service.api('POST', '/api/repos', {
    name: 'mail',
    url: 'https://git.example/mail.git',
    auth: { token: 'glpat-1' },
  });
  await page.goto(service.link('/settings/repos'));
  async function saveUrl(url: string) {
    await field(dialog, 'Git URL').fill(url);
    await button(dialog, 'Save').click();
  }

  await button(page, 'Edit shop').click();
  await saveUrl('https://********@other.example/shop.git');
  await expectRefused(field(dialog, 'Git URL'), /not for another server/);
  await saveUrl('https://bot2:********@git.example/shop.git');
  await expectRefused(field(dialog, 'Git URL'), /only whole/);
  await saveUrl('https://********@git.example/team/shop.git');
  await expect.poll(() => saved('shop').url).toBe('https://bot:hunter2@git.example/team/shop.git');

  await button(page, 'Edit mail').click();
  await saveUrl('https://other.example/mail.git');
  await expectRefused(field(dialog, 'Token'), /another server/);
  await audit(page, 'repo-token');
  expect(saved('mail')).toMatchObject({ url: 'https://git.example/mail.git', auth: { token: 'glpat-1' } });
  await page.keyboard.type('glpat-2');
  await button(dialog, 'Save').click();
  await expect
    .poll(() => saved('mail'))
    .toMatchObject({ url: 'https://other.example/mail.git', auth: { token: 'glpat-2' } });

  await service.api('PUT', '/api/repos/mail', { auth: { tokenEnv: 'MAIL_TOKEN' } });
  await page.reload();
  await button(page, 'Edit mail').click();
  await saveUrl('https://git.example/mail.git');
  await expectRefused(field(dialog, 'Or the variable that holds it'), /clear it and save/);
  await field(dialog, 'Or the variable that holds it').clear();
  await button(dialog, 'Save').click();
  await expect.poll(() => saved('mail').url).toBe('https://git.example/mail.git');

  await button(page, 'Add a repository').click();
  await saveUrl(`file://${service.dir}/SHOP.git`);
  await expectRefused(field(dialog, 'Name'), /^Another repository is called "SHOP"; choose another name$/);
});
