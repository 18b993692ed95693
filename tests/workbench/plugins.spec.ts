import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit, expect, PLANTED, REPOSITORY, test } from './harness';

test('plugins show their grants, settings, timings and errors', async ({ page, glassbox }) => {
  await glassbox.run(['plugin', 'install', join(REPOSITORY, 'tests/fixtures/frozen/frozen-adapter.wasm')]);
  const settings = `greeting = '${PLANTED}'\napiToken = 'hunter2-8Zq-77'`;
  writeFileSync(join(glassbox.dir, 'glassbox.toml'), `[plugins.gone.settings]\n${settings}\n`);
  writeFileSync(join(glassbox.dir, 'app.log'), 'ERROR card declined\n');
  await glassbox.run(['digest', 'app.log']);
  await glassbox.serve(['open', '--no-browser']);
  await page.goto(glassbox.link('/plugins'));

  const row = (name: string) => page.getByRole('row').filter({ has: page.getByRole('link', { name, exact: true }) });
  await expect(row('rank')).toContainText(/\d ms|\d s/, { timeout: 60_000 });
  await expect(row('frozen-adapter')).toContainText(/Installed.*launch.*not granted/);
  await expect(page.getByRole('table', { name: 'With errors' })).toContainText('gone');
  await audit(page, 'plugins');

  await page.getByRole('searchbox').fill('"adapter frozen"');
  await expect(page.getByRole('table')).toHaveCount(0);
  await page.getByRole('searchbox').fill('adapter "FROZEN"');
  await expect(page.getByRole('table')).toHaveCount(1);
  await row('frozen-adapter').click();
  await expect(page.getByText('glassbox plugin grant frozen-adapter launch')).toBeVisible();

  await page.goto(glassbox.link('/plugins/gone'));
  await expect(page.getByRole('alert')).toContainText('glassbox plugin install');
  await expect(page.getByRole('main')).toContainText('"apiToken": "********"');
  await expect(page.getByRole('main')).toContainText('alert(2)</script>');
  await audit(page, 'plugin');

  await page.goto(glassbox.link('/plugins/rank'));
  await page.getByRole('table', { name: 'Timings' }).getByRole('link').click();
  await expect(page.getByRole('article')).toContainText('card declined');
});

test('of a file plugin that another folder used, grants and settings are unknown', async ({ page, glassbox }) => {
  const cwd = join(glassbox.dir, 'other');
  mkdirSync(cwd);
  const file = join(REPOSITORY, 'tests/fixtures/frozen/frozen-parser.wasm');
  writeFileSync(join(cwd, 'app.log'), 'ERROR card declined\n');
  await glassbox.run(['digest', '--plugin', file, 'app.log'], { cwd });
  await glassbox.serve(['open', '--no-browser']);
  await page.goto(glassbox.link('/plugins?q=frozen'));
  await expect(page.locator('tbody tr')).toHaveText([/frozen-parser.*From a file.*Unknown/], { timeout: 200_000 });
  await page.getByRole('link', { name: 'frozen-parser' }).click();
  await expect(page.getByRole('main')).toContainText(/GrantsUnknown.*SettingsUnknown/);
  await audit(page, 'plugin-elsewhere');
});
