import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { button, CONCLUSION, field, goTo, QUESTION, send, test } from './billing';
import { audit, expect } from './harness';

test('entries are found by words, phrases and tags, in every repository', async ({ page, service }) => {
  const rows = page.locator('tbody tr');
  const entries = [
    { repo: 'archive', problem: 'The pool is exhausted', fix: 'Raise the timeout', tags: ['Überlast', 'slow tests'] },
    { repo: 'Billing', problem: 'A timeout in the pool, see #123', tags: ['db'] },
    ...Array.from({ length: 20 }, (_, index) => ({
      repo: 'billing',
      problem: `Job ${index} fails on the db`,
      tags: ['dbus'],
    })),
  ];
  const aged = entries.map((entry, index) => ({ ...entry, createdAt: 1_700_000_000_000 + index }));
  await service.api('POST', '/api/kb/import', aged);
  await page.goto(service.link('/kb'));
  await expect(field(page, 'Repository').getByRole('option')).toHaveText(['All repositories', 'archive', 'billing']);

  const [exhausted, timeout] = [/is exhausted/, /A timeout/];
  for (const [search, found] of [
    ['TIMEOUT, pool', [timeout, exhausted]],
    ['"pool is"', [exhausted]],
    ['“the pool,”', [timeout]],
    ['#db', [timeout]],
    ['#überlast raise', [exhausted]],
    ['#123', [timeout]],
    ['#slow tests', [exhausted]],
    ['#pool', []],
    ['pool kb', []],
    ['job 19', [/Job 19/]],
  ] as const) {
    await page.getByRole('searchbox').fill(search);
    await expect(rows, search).toHaveText([...found]);
  }
  await page.goto(service.link('/kb?repo=BILLING'));
  await expect(field(page, 'Repository')).toHaveValue('billing');
  await expect(page.getByText('of 21')).toBeVisible();
});

test('a conversation shows a follow-up from elsewhere, is found by it, and can be deleted', async ({
  page,
  service,
  model,
  expectedErrors,
}) => {
  const transcript = page.getByRole('region', { name: 'Conversation' });
  await page.goto(service.link('/chat'));
  await send(page, 'Question', QUESTION);
  (await model.next()).say('It is the rounding.').end();
  await expect(page.getByText('Completed')).toBeVisible();
  const id = page.url().split('/').pop()!;

  const headers = { Authorization: `Bearer ${service.token}` };
  const body = JSON.stringify({ message: 'And the Überweisung of refunds?' });
  await fetch(`${service.url}/api/sessions/${id}/steer`, { method: 'POST', headers, body });
  const turn = (await model.next()).say('Those are ');
  await expect(transcript).toContainText(/Überweisung of refunds.*Those are/s);
  const refused = await fetch(`${service.url}/api/sessions/${id}`, { method: 'DELETE', headers });
  expect([refused.status, await refused.text()]).toEqual([409, expect.stringContaining('stop it first')]);
  turn.say('correct.').end();
  await expect(transcript).toContainText('Those are correct.');
  await expect(page.getByText('Completed')).toBeVisible();

  const row = page.getByRole('link', { name: QUESTION });
  await goTo(page, 'History');
  for (const search of ['refunds überweisung', 'the rounding']) {
    await page.getByRole('searchbox').fill('refunds nowhere');
    await expect(row).toBeHidden();
    await page.getByRole('searchbox').fill(search);
    await expect(row).toBeVisible();
  }

  const log = join(service.baseDir, `sessions/${id}.jsonl`);
  expect(existsSync(log)).toBe(true);
  await row.click();
  await button(page, 'Delete').click();
  await audit(page, 'history-delete');
  expectedErrors.push(/status of 404/);
  await button(page.getByRole('dialog'), 'Delete').click();
  await expect(page.getByText('No questions yet')).toBeVisible();
  expect(existsSync(log)).toBe(false);
  await page.goto(service.link(`/chat/${id}`));
  await expect(page.getByRole('alert')).toContainText('it may have been deleted');
});

test('the link to a conclusion follows a correction, a review and a deletion', async ({ page, service, model }) => {
  const link = page.getByRole('link', { name: 'Open the entry' });
  const idOf = async (text: string) => (await service.api('GET', `/api/kb?q=${text}`)).items[0]?.id;
  await page.goto(service.link('/chat'));
  await send(page, 'Question', QUESTION);
  (await model.next()).end(['conclude', CONCLUSION]);
  await expect(page.getByText('The conclusion waits for review')).toBeVisible();
  await expect(link).toHaveAttribute('href', `#/kb/${await idOf('floor')}`);

  await send(page, 'Message', 'Does that hold?');
  const correction = { summary: 'Totals use last year’s tax.', rootCause: 'The tax table is stale.' };
  (await model.next()).end(['conclude', { ...CONCLUSION, ...correction, earlierDiagnosis: 'corrected' }]);
  await expect.poll(() => idOf('stale')).toBeDefined();
  const id = await idOf('stale');
  await expect(link).toHaveAttribute('href', `#/kb/${id}`);

  await service.api('POST', `/api/kb/${id}/approve`);
  await expect(page.getByText('The conclusion is in the knowledge base')).toBeVisible();
  await service.api('DELETE', `/api/kb/${id}`);
  await page.getByRole('link', { name: 'Details and replay' }).click();
  await expect(page.getByText('entry was deleted')).toBeVisible();
  await expect(link).toBeHidden();
  await audit(page, 'history-entry-deleted');
});
