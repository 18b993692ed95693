// What a run's page says of reports and logs that are dropped on it.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { button, chooseFile } from './billing';
import { audit, expect, test } from './harness';
import { chosenRow, details, open, rows, tab } from './run-page';

/** By a test's name: its error, or nothing if it passed. */
function report(tests: Record<string, string>) {
  const cases = Object.entries(tests).map(
    ([name, error]) =>
      `<testcase name="${name}" file="shop.test.js">${error && `<failure message="${error}"/>`}</testcase>`,
  );
  return `<testsuite>${cases.join('')}</testsuite>`;
}

/** Digests it from the list of runs, and answers the run's id. */
async function drop(page: Page, name: string, text: string) {
  await page.evaluate(() => (location.hash = '/runs'));
  await expect(button(page, 'Digest files')).toBeVisible();
  await expect(page.locator('.loading')).toHaveCount(0);
  await chooseFile(page, name, text);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(name);
  return page.url().split('/').pop()!;
}

/** Unlike any other, also with its numbers masked. */
const word = (number: number) =>
  [...(number * 7919 + 1000).toString()].map((digit) => 'bcdfgklmnp'[Number(digit)]).join('a');

test('every failure of a report is under a cause, or counted', async ({ page, glassbox }) => {
  await open(page, glassbox);
  const errors = Array.from({ length: 40 }, (_, index) => [
    `case ${index}`,
    `${word(index).toUpperCase()}Error: ${word(index + 50)}`,
  ]);
  await drop(page, 'junit.xml', report(Object.fromEntries(errors)));
  const notice = page.getByRole('status').filter({ hasText: 'more failures' });
  const more = Number.parseInt((await notice.textContent())!, 10);
  await expect(page.getByRole('article')).toHaveCount(40 - more);
  await expect(tab(page, 'Causes')).toHaveText(`Causes${40 - more}+`);
  await expect(page.getByRole('link', { name: 'Tie an entry' }), 'only where it can be done').toHaveCount(10);
  await audit(page, 'run-more-causes');
  await notice.getByRole('link').click();
  await expect(rows(page).first()).toHaveAttribute('aria-setsize', '40');
});

test('dropped reports have a history, with marks and their filters at any width', async ({ page, glassbox }) => {
  await open(page, glassbox);
  for (let run = 1; run <= 6; run++) {
    const tests = { adds: '', pays: run % 2 ? 'Error: no answer' : '', ships: run === 6 ? 'Error: no carrier' : '' };
    await drop(page, `junit-${run}.xml`, report(tests));
  }
  await tab(page, 'Tests').click();
  await expect(rows(page)).toHaveText([/ships.*Newly failing/, /adds/, /pays.*Flaky/]);
  await audit(page, 'run-marks');
  await page.setViewportSize({ width: 390, height: 844 });
  for (const [mark, name] of [
    ['Newly failing', 'ships'],
    ['Flaky', 'pays'],
  ] as const) {
    await page.getByRole('radio', { name: mark }).check();
    await expect(rows(page)).toHaveText([new RegExp(name)]);
    await expect(rows(page).getByText(mark)).toBeVisible();
  }
  await rows(page).click();
  await expect(details(page).locator('.history-links a')).toHaveCount(5);
  await details(page).locator('.history-links a').last().click();
  await expect(rows(page)).toHaveText([/pays.*Flaky/]);

  await drop(page, 'junit-7.xml', report({ pays: 'Error: no answer' }));
  await expect(page.getByRole('article'), 'another suite may be other code').toContainText('Newly failing');
});

test('a test that alternates on the same code is flaky, also when it passes', async ({ page, glassbox }) => {
  const cwd = join(glassbox.dir, 'shop');
  execFileSync('git', ['init', '--quiet', cwd]);
  const body = `require('node:test')('pays', () => { if (process.env.LUCK) throw new Error('no answer'); });`;
  writeFileSync(join(cwd, 'shop.test.js'), body);
  for (const LUCK of ['bad', '', 'bad', ''])
    await glassbox.run(['run', '--no-examine', '--', 'node --test'], { cwd, env: { LUCK } });
  await glassbox.serve(['open', '--no-browser']);
  await page.goto(glassbox.link(`/runs/${(await glassbox.api('GET', '/api/runs')).items[0].id}?tab=tests`));
  await expect(rows(page)).toHaveText([/pays.*Flaky/]);
});

test('a folded record has its row in the timeline, and a filter lists what it dropped', async ({ page, glassbox }) => {
  const line = (second: number, text: string) => `${new Date(1_767_600_000_000 + second * 1000).toJSON()} ${text}\n`;
  const steps = Array.from({ length: 250 }, (_, index) => line(index, `INFO ${word(index)} is ready`));
  const retries = Array.from({ length: 9 }, (_, index) => line(300 + index, `WARN retry ${index + 1} of the payment`));
  await open(page, glassbox);
  const id = await drop(page, 'app.log', [...steps, ...retries, line(400, 'ERROR card declined')].join(''));

  await tab(page, 'Logs').click();
  await page.getByRole('searchbox').fill('retry 7');
  await expect(rows(page)).toHaveCount(1);
  await rows(page).click();
  await details(page).getByRole('link', { name: 'Show in the timeline' }).click();
  await expect(chosenRow(page)).toContainText(/retry 3.*×7/);
  await expect(chosenRow(page)).toBeInViewport();
  await expect(details(page)).toContainText('retry 7');
  await page.evaluate(() => (location.hash = location.hash.replace(/entry=[\d-]+/, 'entry=0-259')));
  await expect(details(page)).toContainText('retry 9');
  await expect(chosenRow(page)).toContainText(/retry 3.*×7/);

  const { filters, dropped } = JSON.parse(
    (await glassbox.run(['query', '--json', '--budget', '50000', id, 'plugins'])).stdout,
  );
  const { filter, dropped: count } = filters.find((step: { dropped: number }) => step.dropped > 0);
  const texts = dropped.filter(({ by }: { by: string }) => by === filter).map(({ text }: { text: string }) => text);
  await tab(page, 'Summary').click();
  await page.getByRole('link', { name: `${filter}: ${count} dropped` }).click();
  await expect(page.getByRole('dialog').getByRole('listitem')).toHaveText(texts);
  expect(texts).toHaveLength(count);
  await audit(page, 'run-dropped');
});

test('the start of several ids lists their runs', async ({ page, glassbox, expectedErrors }) => {
  expectedErrors.push(/status of 404/);
  await glassbox.serve(['open', '--no-browser']);
  const ids: string[] = [];
  const twins = () => ids.filter((id) => id[0] === ids.at(-1)![0]);
  while (twins().length < 2) ids.push(JSON.parse((await glassbox.run(['run', '--json', '--', 'true'])).stdout).run_id);
  const [older, newer] = twins() as [string, string];
  expect((await glassbox.run(['query', older[0]!, 'summary'])).stderr).toMatch(
    new RegExp(`several.*${newer}.*${older}`, 's'),
  );

  await page.goto(glassbox.link(`/runs/${older[0]}`));
  await expect(page.locator('tbody tr')).toContainText([newer, older]);
  await audit(page, 'run-ambiguous');
  await page.locator('tbody tr').last().getByRole('link').click();
  await expect(page).toHaveURL(new RegExp(older));
  await page.goto(glassbox.link('/runs/none'));
  await expect(page.getByText('There is no such run')).toBeVisible();
});
