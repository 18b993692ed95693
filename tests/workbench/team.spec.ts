// Runs that CI jobs have pushed: their pages, their list, and what they cost.

import type { Page } from '@playwright/test';
import { button, card, field, goTo, test } from './billing';
import { audit, expect } from './harness';
import { Checkout, JOBS, makeToken, signedIn } from './team';

const BRANCH = 'fix/<img/class=planted>&rounding-of-invoices-with-more-than-one-tax-rate';

const runRows = (page: Page) => page.getByRole('table', { name: 'Runs' }).locator('tbody tr');
const listedRuns = (page: Page) =>
  runRows(page)
    .locator('.row-link')
    .evaluateAll((links: HTMLAnchorElement[]) => links.map(({ hash }) => hash.split('/').pop()));
const costRows = (page: Page, name: string) => card(page, name).locator('tbody tr');

test('a CI job’s link leads to its run, to the runs beside it, and to their costs', async ({ page, service }) => {
  await page.goto(service.link('/costs'));
  await expect(page.getByText(`GLASSBOX_SERVER=${service.url}`)).toContainText('glassbox run --push');
  await audit(page, 'costs-empty');
  await button(page, 'Forget the token').click();

  const ci = await makeToken(service, 'ci', 'contribute');
  const [billing, mailer] = [new Checkout(service, 'billing', ci), new Checkout(service, 'mailer', ci)];
  const broken = billing.commit('Add tax');
  const onMain = await billing.push({ branch: 'main', number: 1, breaks: 'total' });
  const tried = billing.commit('Round once');
  const onBranch = await billing.push({ branch: BRANCH, number: 2, breaks: 'total' });
  mailer.commit('Mail receipts');
  await mailer.push({ branch: 'main', number: 3, breaks: 'mail' });
  await mailer.push({ branch: 'main', number: 3, attempt: 2 });
  mailer.commit('Sign receipts');
  const flaked = await mailer.push({ branch: 'signing', number: 4, breaks: 'mail' });

  await test.step('the link, by way of the token prompt', async () => {
    await page.goto('about:blank');
    await page.goto(onBranch.link);
    await field(page, 'Access token').fill(await makeToken(service, 'reviewer', 'administer'));
    await page.keyboard.press('Enter');
    await expect(page.getByRole('article')).toContainText(`also fails on main, since ${broken.slice(0, 10)}`);
    await expect(signedIn(page)).toContainText('reviewer');
    await expect(page.getByText('pushed by ci')).toBeVisible();
    const job = page.getByRole('link', { name: 'CI / test' });
    await expect(job).toHaveAttribute('href', `${JOBS}/shop/billing/actions/runs/2`);
    await audit(page, 'run-pushed');
    await page.goto(flaked.link);
    await expect(page.getByRole('article')).toContainText('flaky in CI');
    await page.goBack();
  });

  await test.step('the list’s filters', async () => {
    await page.getByRole('link', { name: BRANCH }).click();
    await expect(field(page, 'Branch')).toHaveValue(BRANCH);
    await expect(runRows(page)).toHaveText([new RegExp(tried.slice(0, 10))]);
    await field(page, 'Branch').fill('nowhere');
    await button(page, 'Clear filters').click();
    await expect(runRows(page)).toHaveCount(5);
    await expect(field(page, 'Branch')).toHaveValue('');
    await audit(page, 'runs-pushed');

    await runRows(page).nth(1).getByRole('link', { name: 'main' }).click();
    await expect(runRows(page)).toHaveText([/Passed.*mailer/, /Failed.*mailer/]);
    await field(page, 'Repository').selectOption('');
    await page.reload();
    await expect(runRows(page)).toHaveText([/mailer/, /mailer/, /billing/]);
    await page.getByRole('link', { name: broken.slice(0, 10) }).click();
    await expect(page).toHaveURL(`${service.url}/#/runs?repo=billing&commit=${broken.slice(0, 10)}`);
    await expect.poll(() => listedRuns(page)).toEqual([onMain.id]);
    await field(page, 'Commit').fill(` ${tried.toUpperCase()} `);
    await expect.poll(() => listedRuns(page)).toEqual([onBranch.id]);
  });

  await test.step('the costs', async () => {
    const { entry } = await service.api('POST', '/api/kb', { repo: 'billing', problem: 'No tax rate', fix: 'Add it' });
    await service.api('POST', `/api/kb/${entry.id}/ties`, { runId: onMain.id, cause: 1 });
    await service.api('POST', `/api/kb/${entry.id}/approve`);
    await goTo(page, 'Costs');
    const cause = costRows(page, 'Causes').filter({ hasText: 'no tax rate' });
    await expect(cause.getByRole('cell')).toHaveText([
      /<img class="planted".*billing/,
      '2',
      '1',
      /^[\d.]+ m?s$/,
      /now|ago/,
    ]);
    await expect(cause.getByRole('link', { name: /just now| ago/ })).toHaveAttribute('href', `#/runs/${onBranch.id}`);
    await expect(cause.getByRole('link', { name: 'Known fix' })).toHaveAttribute('href', `#/kb/${entry.id}`);
    await expect(page.getByRole('link', { name: 'Known fix' })).toHaveCount(1);
    const flake = costRows(page, 'Flaky tests').getByRole('cell');
    await expect(flake).toHaveText([/invoice\.test\.mjs › mails a receipt/, '1', '1', /s$/, /now|ago/]);
    await audit(page, 'costs');

    await field(page, 'Repository').selectOption('billing');
    const asked = page.waitForRequest(/costs\?repo=billing&days=30$/);
    await field(page, 'Period').selectOption('Last 30 days');
    await asked;
    await page.reload();
    await expect(field(page, 'Period')).toHaveValue('30');
    await expect(costRows(page, 'Causes')).toHaveCount(1);
    await expect(card(page, 'Flaky tests')).toContainText('No test failed by chance');
  });

  await test.step('a count that has stopped', async () => {
    // Pushing 10,000 runs would take too long, so the service's answer gets the count that it would then give.
    const list = await service.api('GET', '/api/runs?limit=25');
    await page.route(/\/api\/runs\?/, async (route) => {
      const offset = Number(new URL(route.request().url()).searchParams.get('offset'));
      await route.fulfill({ json: { ...list, offset, total: offset + 10_000, hasMore: true } });
    });
    await page.goto(`${service.url}/#/runs?page=400`);
    await button(page, 'Next page').click();
    await expect(page.getByRole('navigation', { name: 'Pages' })).toHaveText('10,001–10,025 of more than 20,000');
    await expect(button(page, 'Next page')).toBeEnabled();
  });
});
