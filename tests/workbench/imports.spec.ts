import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { button, chooseFile, field, test } from './billing';
import { audit, expect, PLANTED } from './harness';

test('settings are imported only from a config, after a preview, and the old file is kept', async ({
  page,
  service,
  expectedErrors,
}) => {
  expectedErrors.push(/status of (400|412).*config\/import/);
  const dialog = page.getByRole('dialog');
  const text = (name = 'config.json') => readFileSync(join(service.baseDir, name), 'utf8');
  const exported = await service.api('GET', '/api/config/export');
  await service.changeConfig(({ server }) => (server.webhookSecret = 'whsec-of-this-service'));
  const before = text();
  await page.goto(service.link('/settings/service'));

  for (const [name, contents, why] of [
    ['package.json', '{"name": "shop", "version": "1.0.0", "scripts": {}}', 'no glassbox config'],
    ['config.json', '\r\n', 'the file is empty'],
    ['auth.json', text('auth.json'), 'no glassbox config'],
  ] as const) {
    await chooseFile(page, name, contents);
    await expect(page.locator('.toast').filter({ hasText: why })).toBeVisible();
    await button(page.locator('.toast').filter({ hasText: why }), 'Close').click();
  }
  await expect(dialog).toBeHidden();

  exported.repos = [{ name: 'shop', url: 'https://git.example/shop.git', auth: { token: '********' } }];
  exported.model.id = PLANTED;
  await chooseFile(page, 'team.json', JSON.stringify(exported));
  const changes = [
    /Removed.*Webhook secret\*{8}$/,
    /Removed.*Repository billing/,
    /Changed.*Model/,
    /Added.*Repository shop/,
  ];
  await expect(dialog.getByRole('listitem')).toHaveText(changes);
  await expect(dialog.getByRole('status')).toContainText(/Give them again.*Repository shop · Token/s);
  await audit(page, 'import-preview');
  expect(text()).toBe(before);

  await service.api('POST', '/api/repos', { name: 'mail', url: 'https://git.example/mail.git' });
  const latest = text();
  await button(dialog, 'Import').click();
  await expect(dialog.getByRole('alert')).toContainText('changed meanwhile');
  await expect(dialog).toContainText('Repository mail');
  await button(dialog, 'Import').click();
  await expect(dialog).toBeHidden();
  await expect(page.getByRole('main')).toContainText(/kept in .*config\.json\.old-1.*Repository shop · Token/s);
  await audit(page, 'import-done');
  expect(text('config.json.old-1')).toBe(latest);
  expect(service.read('config.json').repos).toMatchObject([{ name: 'shop' }]);

  await chooseFile(page, 'config.json', latest.replace(service.token, 'the-token-of-the-file'));
  await expect(dialog.getByRole('status')).toContainText('another access token');
  await button(dialog, 'Import').click();
  await expect(page.getByRole('main')).toContainText('config.json.old-2');
  await page.reload();
  await expect(button(page, 'Export'), 'this browser has the new token').toBeVisible();
});

test('an import of entries offers to restore the deleted, asks for a repository, and tells an empty file', async ({
  page,
  service,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400.*kb\/import/);
  const [dialog, rows] = [page.getByRole('dialog'), page.locator('tbody tr')];
  const add = async (problem: string) => (await service.api('POST', '/api/kb', { repo: 'billing', problem })).entry.id;
  const [first, second, old] = [await add('Totals are low'), await add('Mail is slow'), await add('Nobody wants it')];
  await service.api('DELETE', `/api/kb/${old}`);
  const backup = JSON.stringify(await service.api('GET', '/api/kb/export'));
  await service.api('POST', '/api/kb/batch', { ids: [first, second], action: 'delete' });
  await page.goto(service.link('/kb'));

  await chooseFile(page, 'backup.json', backup);
  await expect(dialog).toContainText('2 entries that were deleted here');
  await audit(page, 'import-restore');
  await button(dialog, 'Restore').click();
  await expect(rows).toHaveText([/Mail is slow/, /Totals are low/]);

  await chooseFile(page, 'empty.json', '');
  await expect(page.getByText('the file is empty; nothing was imported')).toBeVisible();
  await chooseFile(page, 'empty.json', '[]');
  await expect(page.getByText('it holds no entries')).toBeVisible();

  await chooseFile(page, 'package.json', '{"name": "shop"}');
  await expect(page.getByText('this is no entry')).toBeVisible();

  await chooseFile(page, 'notes.json', '[{"problem": "Refunds are doubled"}]');
  await field(dialog, 'Repository').fill('ledger');
  await audit(page, 'import-repo');
  await button(dialog, 'Import').click();
  await expect(rows.first()).toContainText(/Refunds are doubled.*ledger/);
});
