// Named tokens: making and revoking them, and what the workbench offers to each kind.

import type { Page } from '@playwright/test';
import { button, card, chooseFile, expectRefused, field, goTo, QUESTION, send, test } from './billing';
import { audit, expect, type Glassbox } from './harness';
import { Checkout, linkWith, makeToken, signedIn } from './team';

const callerOf = (service: Glassbox, token: string) =>
  fetch(`${service.url}/api/caller`, { headers: { Authorization: `Bearer ${token}` } });

const pagesOffered = (page: Page) => page.getByRole('navigation', { name: 'Main' }).locator('a[href^="#"]');

async function expectDenied(page: Page, name: string, why: RegExp) {
  await expect(button(page, name)).toBeDisabled();
  await expect(button(page, name)).toHaveAccessibleDescription(why);
}

test('a token is made, shown once and revoked, and all that is on record', async ({
  page,
  service,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 40[09].*api\/tokens$/, /status of 401/);
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const [dialog, rows] = [page.getByRole('dialog'), card(page, 'Named tokens').getByRole('listitem')];
  const owner = await makeToken(service, 'owner', 'administer');
  await page.goto(linkWith(service, owner, '/settings/tokens'));

  await button(page, 'New token').click();
  for (const [name, why] of [
    ['ci/cd', /letters, digits/],
    ['Owner', /has this name already/],
  ] as const) {
    await field(dialog, 'Name').fill(name);
    await button(page, 'Create').click();
    await expectRefused(field(dialog, 'Name'), why);
  }
  await field(dialog, 'Name').fill('nightly build');
  await dialog.getByRole('radio', { name: 'Read' }).check();
  await field(dialog, 'All repositories').uncheck();
  await field(dialog, 'Repositories').fill('<img class="planted">');
  await button(page, 'Add billing').click();
  await audit(page, 'token-new');
  await button(page, 'Create').click();

  await button(page.getByRole('group', { name: 'The token of nightly build' }), 'Copy').click();
  const copied = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toMatch(/^gbx_/);
  const secret = await copied();
  const repos = ['<img class="planted">', 'billing'];
  expect(await (await callerOf(service, secret)).json()).toEqual({ name: 'nightly build', role: 'read', repos });
  await expect(rows).toHaveText([/nightly buildRead.*billingMade by owner/, /ownerAdministerYoursAll repositories/]);
  await audit(page, 'tokens');
  await button(page, 'Done').click();
  await expect(page.getByText(secret)).toHaveCount(0);

  await button(page, 'Revoke nightly build').click();
  expect((await callerOf(service, secret)).status, 'not before it is confirmed').toBe(200);
  await button(dialog, 'Revoke').click();
  await expect(rows).toHaveText([/owner/, /nightly build.*Revoked/]);
  expect((await callerOf(service, secret)).status).toBe(401);

  await test.step('a new access token does not replace a named one', async () => {
    await page.getByRole('tab', { name: 'Service' }).click();
    await button(page, 'Regenerate').click();
    await button(dialog, 'Regenerate').click();
    await expect(page.getByRole('group', { name: 'New access token' })).not.toContainText('This browser');
    expect(await page.evaluate(() => localStorage.getItem('glassbox.token'))).toBe(owner);
  });

  await test.step('the record', async () => {
    for (let number = 1; number <= 17; number++) await makeToken(service, `job ${number}`, 'read');
    await page.getByRole('tab', { name: 'Changes' }).click();
    const changes = page.locator('tbody tr');
    await expect(changes).toHaveCount(20);
    await expect(changes.nth(17)).toContainText('ownerchanged server.authToken');
    await expect(changes.nth(18)).toContainText('ownerrevoked the token "nightly build"');
    await audit(page, 'changes');
    await button(page, 'Next page').click();
    await expect(changes).toHaveText([/^administratormade the token "owner"/, /^administratorstored a key/]);
  });

  await page.getByRole('tab', { name: 'Tokens' }).click();
  await button(page, 'Revoke owner').click();
  await expect(dialog).toContainText('will be signed out');
  await button(dialog, 'Revoke').click();
  await expect(page.getByRole('heading', { name: 'Enter the access token' })).toBeVisible();
});

// The harness fails it on any request that the service refuses.
test('each kind of token is offered what it may do, and told why not the rest', async ({ page, service, model }) => {
  await service.changeConfig(({ repos }) => repos.push({ name: 'mailer', url: repos[0].url }));
  const [reader, writer, reviewer, outsider] = [
    await makeToken(service, 'viewer', 'read'),
    await makeToken(service, 'laptop', 'contribute', ['billing', 'mailer']),
    await makeToken(service, 'reviewer', 'administer', ['billing']),
    await makeToken(service, 'other team', 'contribute', ['search']),
  ];
  const checkout = new Checkout(service, 'billing', writer);
  checkout.commit('Add tax');
  const run = await checkout.push({ branch: 'main', number: 1, breaks: 'total' });
  const dialog = page.getByRole('dialog');
  const visit = (route: string) => page.goto(`${service.url}/#${route}`);
  let conversation = '';

  await test.step('contribute, for two repositories', async () => {
    await page.goto(linkWith(service, writer, '/chat?repo=mailer'));
    await expect(signedIn(page)).toHaveText('laptopContribute · billing, mailer');
    await expect(pagesOffered(page)).toHaveText(['Dashboard', 'Runs', 'Costs', 'Chat', 'History', 'Knowledge']);
    await button(page, 'Sync now').click();
    await expect(page.getByText('has not been synced')).toBeHidden();
    await field(page, 'Repository').selectOption('billing');
    await send(page, 'Question', QUESTION);
    (await model.next()).say('It rounds down.').end();
    await expect(page.getByText('Completed')).toBeVisible();
    conversation = page.url().split('/').pop()!;

    await goTo(page, 'Runs');
    await expect(page.getByRole('table')).toBeVisible();
    await chooseFile(page, 'smtp.log', 'ERROR the mail server hung up\n');
    await field(dialog, 'Repository').selectOption('mailer');
    await button(dialog, 'Digest files').click();
    await expect(page.locator('.run-facts')).toContainText('mailer');

    await visit('/kb?repo=billing');
    await button(page, 'New entry').click();
    await field(page, 'Problem').fill('A country has no tax rate');
    await button(page, 'Save').click();
    await expect(page.getByText('waits for a review')).toBeVisible();
    await page.getByRole('link', { name: 'A country has no tax rate' }).click();
    await expect(dialog).toContainText('Your token may only contribute. This needs one that may administer.');
    await expect(dialog.getByRole('button')).toHaveCount(1);
    await audit(page, 'entry-denied');
  });

  await test.step('read', async () => {
    await page.goto(linkWith(service, reader, '/dashboard'));
    await expect(pagesOffered(page)).toHaveText(['Dashboard', 'Runs', 'Costs', 'History', /Knowledge/, 'Plugins']);
    await expect(card(page, 'Entries to review')).toContainText('A country has no tax rate');
    await expect(page.getByRole('main').getByRole('button')).toHaveText(['Ask a question']);
    await expect(page.locator('a[href^="#/settings"]')).toHaveCount(0);
    await button(page, 'Ask a question').click({ force: true });
    await expect(page.getByText('This needs one that may contribute')).toBeVisible();
    await audit(page, 'dashboard-reader');

    await page.getByRole('link', { name: QUESTION }).click();
    await expect(page.getByText('It rounds down.')).toBeVisible();
    await expect(page.getByRole('textbox')).toHaveCount(0);
    await audit(page, 'chat-reader');
    await visit(`/sessions/${conversation}`);
    await expectDenied(page, 'Delete', /may administer/);
    await goTo(page, 'Runs');
    await expectDenied(page, 'Digest files', /may contribute/);
    await visit(`/runs/${run.id}`);
    await expectDenied(page, 'Ask the agent', /may contribute/);
    await expect(page.getByRole('article')).toContainText('no tax rate');
    await expect(page.getByRole('link', { name: 'Tie an entry' })).toHaveCount(0);
    for (const [name, text] of [
      ['Tests', 'mails a receipt'],
      ['Logs', 'totals an invoice'],
      ['Summary', 'What the model got'],
    ] as const) {
      await page.getByRole('tab', { name }).click();
      await expect(page.getByRole('tabpanel')).toContainText(text);
    }
    await goTo(page, 'Knowledge');
    await expectDenied(page, 'New entry', /may contribute/);
    await expect(page.getByRole('table')).toContainText('Recorded by laptop');
    await expect(page.getByRole('checkbox')).toHaveCount(0);
    for (const route of ['/settings/tokens', '/chat']) {
      await visit(route);
      await expect(page.locator('.empty')).toContainText(route === '/chat' ? 'may contribute' : 'all repositories');
    }
  });

  await test.step('administer, for one repository', async () => {
    await page.goto(linkWith(service, reviewer, '/kb'));
    await expectDenied(page, 'Import', /only for billing\. This needs one for all repositories/);
    await button(page, 'Approve').click();
    await expect(page.getByText('Approved 1 entry')).toBeVisible();
    await page.getByRole('link', { name: 'A country has no tax rate' }).click();
    await expect(dialog).toContainText(/Recorded by laptopReviewed by reviewer (just now|.* ago)/);
    await audit(page, 'entry-reviewed');
    await visit('/plugins');
    await expect(page.locator('.empty')).toContainText('only for billing');
    await visit('/runs?repo=mailer');
    await expect(page.locator('.empty')).toContainText('This needs one for mailer');
    await audit(page, 'page-denied');
    await page.getByRole('link', { name: 'Show your repositories' }).click();
    await expect(page.locator('tbody tr')).toHaveText([/billing/]);
  });

  await test.step('contribute, for a repository that is not configured', async () => {
    await page.goto(linkWith(service, outsider, '/runs'));
    await expect(page.getByText('No runs yet')).toBeVisible();
    await expectDenied(page, 'Digest files', /configured repository/);
    await goTo(page, 'Chat');
    await expectDenied(page, 'Add a repository', /administer all repositories/);
  });
});

test('a run of another repository is not found, with the reason', async ({ page, service, expectedErrors }) => {
  expectedErrors.push(/status of 404/);
  const checkout = new Checkout(service, 'billing', service.token);
  checkout.commit('Add tax');
  const { id } = await checkout.push({ branch: 'main', number: 1 });
  await page.goto(linkWith(service, await makeToken(service, 'other team', 'read', ['search']), `/runs/${id}`));
  await expect(page.locator('.empty')).toContainText('Your token sees only those of search.');
});

test('a service that needs no token opens again when a named one is revoked', async ({
  page,
  glassbox,
  model,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  glassbox.configure({ model: model.config });
  await glassbox.serve();
  await page.goto(linkWith(glassbox, await makeToken(glassbox, 'viewer', 'read'), '/costs'));
  await expect(signedIn(page)).toContainText('viewer');
  await glassbox.api('DELETE', '/api/tokens/viewer');
  await page.goto(`${glassbox.url}/#/runs`);
  await goTo(page, 'Settings');
  await page.getByRole('tab', { name: 'Tokens' }).click();
  await expect(page.getByText('anyone on this machine may do everything')).toBeVisible();
});
