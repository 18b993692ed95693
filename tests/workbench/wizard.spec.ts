import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { asksBeforeReload, button, expectRefused, field, makeRemote, test } from './billing';
import { audit, expect } from './harness';
import { KEY, type Model } from './model';

async function chooseModel(page: Page, { config }: Model, key = KEY) {
  await field(page, 'Provider').selectOption(config.provider);
  await field(page, 'Endpoint').fill(config.baseUrl);
  await field(page, 'API key').fill(key);
  await field(page, 'Model').fill(config.id);
}

test('each step refuses its own faults, keeps its answers, and writes nothing', async ({
  page,
  glassbox,
  model,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400.*api\/(setup|models)/);
  await glassbox.serve();
  await page.goto(glassbox.link('/setup'));
  async function refuse(label: string, bad: string, why: RegExp, good: string) {
    await field(page, label).fill(bad);
    await button(page, 'Next').click();
    await expectRefused(field(page, label), why);
    if (label === 'Name') await audit(page, 'wizard-refused');
    await field(page, label).fill(good);
  }

  await chooseModel(page, model);
  await refuse('Endpoint', 'localhost:8000/v1', /http or https URL/, model.config.baseUrl);
  await refuse('API key', 'sk-密钥', /ASCII/, KEY);
  await field(page, 'Provider').selectOption('anthropic');
  await expect(field(page, 'API key'), 'a key does not go to another provider').toHaveValue('');
  await field(page, 'Provider').selectOption(model.config.provider);
  await button(page, 'Next').click();

  const url = makeRemote(glassbox);
  await button(page, 'Skip').click();
  await page.goBack();
  await field(page, 'Git URL').fill(url);
  await page.goForward();
  await expect(field(page, 'Git URL'), 'what was typed is not skipped').toHaveValue(url);
  await refuse('Git URL', 'ftp://git.example/billing', /https:/, url);
  await refuse('Name', '../billing', /no slash/, 'billing');
  await button(page, 'Next').click();
  await expect(button(page, 'Finish')).toBeVisible();

  expect(await asksBeforeReload(page)).toBe(true);
  await page.goBack();
  await expect(field(page, 'Git URL')).toHaveValue(url);
  await page.evaluate(() => history.go(-2));
  await expect(field(page, 'Endpoint')).toHaveValue(model.config.baseUrl);
  await expect(field(page, 'API key')).toHaveValue(KEY);
  await button(page, 'Next').click();
  await button(page, 'Next').click();

  await field(page, 'Access token').fill('   ');
  await button(page, 'Finish').click();
  await expectRefused(field(page, 'Access token'), /only spaces/);
  expect(['config.json', 'auth.json'].filter((name) => existsSync(join(glassbox.baseDir, name)))).toEqual([]);
  await field(page, 'Access token').fill('');
  await button(page, 'Finish').click();
  await expect(page.getByText('Cloned')).toBeVisible();
  expect(await glassbox.api('POST', '/api/auth/test', {})).toMatchObject({ ok: true });
  expect(await asksBeforeReload(page)).toBe(false);
});

test('a second tab cannot set up what the first has', async ({ page, context, glassbox, model, expectedErrors }) => {
  expectedErrors.push(/status of 409.*api\/setup/);
  await glassbox.serve();
  const first = await context.newPage();
  for (const [tab, key] of [
    [first, KEY],
    [page, 'sk-of-the-second-tab'],
  ] as const) {
    await tab.goto(glassbox.link('/setup'));
    await chooseModel(tab, model, key);
    await button(tab, 'Next').click();
    await button(tab, 'Skip').click();
  }
  // Until this tab has heard of the new token, its regular call would be refused.
  expectedErrors.push(/net::ERR_FAILED/);
  await page.route('**/api/status', (route) => route.abort());
  await button(first, 'Finish').click();
  await expect(first.getByText('glassbox is ready')).toBeVisible();
  await expect.poll(() => page.evaluate(() => localStorage.getItem('glassbox.token'))).toBe(glassbox.token);
  await page.unrouteAll();
  const files = () => ['config.json', 'auth.json'].map((name) => glassbox.read(name));
  const before = files();

  await field(page, 'Access token').fill('of-the-second-tab');
  await button(page, 'Finish').click();
  await expect(page.getByRole('alert')).toContainText('set up already; nothing was changed');
  expect(files()).toEqual(before);
  await audit(page, 'wizard-too-late');
  await button(page, 'Open the workbench').click();
  await expect(page.getByText('No conversations yet')).toBeVisible();
});
