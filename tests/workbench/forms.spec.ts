// What holds for every form: a draft is not lost, a save undoes nobody's change, and a refusal stands at its field.

import { asksBeforeReload, button, card, expectRefused, field, goTo, QUESTION, test } from './billing';
import { audit, expect } from './harness';
import { KEY, MODEL } from './model';

test('a save keeps what was changed elsewhere, and shows a conflict at its field', async ({ page, service }) => {
  const dialog = page.getByRole('dialog');
  const config = () => service.read('config.json');
  await page.goto(service.link('/settings'));

  await test.step('limits', async () => {
    await field(page, 'Turns').fill('12');
    await service.changeConfig(({ agent }) => (agent.maxSeconds = 77));
    await button(card(page, 'Limits'), 'Save').click();
    await expect(field(page, 'Seconds')).toHaveValue('77');
    expect(config().agent).toMatchObject({ maxTurns: 12, maxSeconds: 77 });

    await field(page, 'Turns').fill('13');
    await service.changeConfig(({ agent }) => (agent.maxTurns = 99));
    await button(card(page, 'Limits'), 'Save').click();
    await expectRefused(field(page, 'Turns'), /changed elsewhere to “99”/);
    await expect(field(page, 'Turns')).toHaveValue('13');
    expect(config().agent.maxTurns).toBe(99);
    await audit(page, 'form-conflict');
    await button(card(page, 'Limits'), 'Save').click();
    await expect.poll(() => config().agent.maxTurns).toBe(13);
  });

  await test.step('a model is not saved under another provider', async () => {
    await field(card(page, 'Model'), 'Model').fill('scripted-small');
    await service.changeConfig(({ model }) => (model.provider = 'ollama'));
    await button(card(page, 'Model'), 'Save').click();
    await expectRefused(field(page, 'Provider'), /“ollama”/);
    await button(page, 'Discard').click();
    await expect(field(page, 'Provider')).toHaveValue('ollama');
    await expect(field(card(page, 'Model'), 'Model')).toHaveValue(MODEL);
  });

  await test.step('a repository', async () => {
    await page.getByRole('tab', { name: 'Repositories' }).click();
    await button(page, 'Edit billing').click();
    await field(dialog, 'Files').selectOption('read-write');
    await service.api('PUT', '/api/repos/billing', { permissions: { bash: { deny: ['^curl '] } } });
    await button(dialog, 'Save').click();
    await expect(dialog).toBeHidden();
    expect(config().repos[0].permissions).toMatchObject({ mode: 'read-write', bash: { deny: ['^curl '] } });

    await button(page, 'Edit billing').click();
    await field(dialog, 'Denied commands').fill('^wget ');
    await service.changeConfig(({ repos }) => repos[0].permissions.bash.deny.push('^ssh '));
    await button(dialog, 'Save').click();
    await expectRefused(field(dialog, 'Denied commands'), /\^ssh/);
    await audit(page, 'form-conflict-dialog');
    await button(dialog, 'Cancel').click();
    expect(config().repos[0].permissions.bash.deny).toEqual(['^curl ', '^ssh ']);

    const allow = (patterns: string[]) =>
      service.changeConfig(({ repos }) => (repos[0].permissions.bash.allow = patterns));
    await allow(['^git']);
    await page.reload();
    await button(page, 'Edit billing').click();
    await dialog.getByLabel('Use my own list').uncheck();
    await allow(['^git status$']);
    await button(dialog, 'Save').click();
    await expect(dialog.getByRole('alert')).toContainText('^git status$');
    await button(dialog, 'Cancel').click();
  });

  await test.step('an entry, with a tag that holds a comma', async () => {
    const lists = { tags: ['a,b', '"c"', 'd'], evidence: ['src/invoice.js:3\nand the next line'] };
    const { id } = (await service.api('POST', '/api/kb', { repo: 'billing', problem: 'Low', ...lists })).entry;
    const entry = () => service.api('GET', `/api/kb/${id}`);
    await page.goto(service.link(`/kb/${id}`));
    await button(dialog, 'Edit').click();
    await field(dialog, 'Fix').fill('Round once.');
    await service.api('PUT', `/api/kb/${id}`, { rootCause: 'It is floored.' });
    await button(dialog, 'Save').click();
    await expect(dialog.getByText('It is floored.')).toBeVisible();
    expect(await entry()).toMatchObject({ fix: 'Round once.', rootCause: 'It is floored.', ...lists });

    await button(dialog, 'Edit').click();
    await field(dialog, 'Tags').fill(`${await field(dialog, 'Tags').inputValue()}, e`);
    await field(dialog, 'Fix').fill('Use cents.');
    await service.api('PUT', `/api/kb/${id}`, { fix: 'Use decimals.' });
    await button(dialog, 'Save').click();
    await expectRefused(field(dialog, 'Fix'), /Use decimals/);
    await button(dialog, 'Save').click();
    await expect.poll(entry).toMatchObject({ fix: 'Use cents.', tags: [...lists.tags, 'e'] });
  });
});

test('a change that comes between the read and the write of a save is kept too', async ({
  page,
  service,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 412/);
  await page.goto(service.link('/settings'));
  await field(page, 'Turns').fill('12');
  const intrude = () => service.changeConfig(({ agent }) => (agent.maxSeconds = 77));
  await page.route(/api\/config\?/, (route) => intrude().then(() => route.continue()), { times: 1 });
  await button(card(page, 'Limits'), 'Save').click();
  await expect.poll(() => service.read('config.json').agent).toMatchObject({ maxTurns: 12, maxSeconds: 77 });
});

test('a value that cannot work is refused at its field', async ({ page, service, expectedErrors }) => {
  expectedErrors.push(/status of 400/);
  const before = service.read('config.json');
  async function refuse(place: string, label: string, text: string, why: RegExp) {
    await field(card(page, place), label).fill(text);
    await button(card(page, place), 'Save').click();
    await expectRefused(field(card(page, place), label), why);
    await expect(page.getByRole('alert')).toHaveCount(1);
    if (label === 'Host') await audit(page, 'form-refused');
    await button(page, 'Discard').click();
  }

  await page.goto(service.link('/settings'));
  await refuse('Limits', 'Context, in tokens', '1', /at least 4000/);
  await refuse('Limits', 'Seconds', '9999999999', /up to 4294967295/);
  await refuse('Model', 'Endpoint', 'localhost:8000', /http or https URL/);
  await page.getByRole('tab', { name: 'Knowledge' }).click();
  await refuse('Learning', 'Embedder', 'word2vec', /no embedder "word2vec".*minilm/);
  await refuse('Learning', 'Embedder', 'rank', /no embedder "rank"/);
  await page.getByRole('tab', { name: 'Service' }).click();
  await refuse('Address', 'Host', 'http://127.0.0.1', /neither scheme nor port/);

  const dialog = page.getByRole('dialog');
  await button(page, 'Choose a token').click();
  for (const [text, why] of [
    ['   ', /only spaces/],
    ['********', /Choose another/],
    ['令牌', /ASCII/],
  ] as const) {
    await field(dialog, 'Access token').fill(text);
    await button(dialog, 'Save').click();
    await expectRefused(field(dialog, 'Access token'), why);
  }
  expect(service.read('config.json')).toEqual(before);
});

test('what was typed outlasts Escape, another page and another provider', async ({ page, service, model }) => {
  const dialog = page.getByRole('dialog').first();
  const question = page.getByRole('dialog', { name: 'Discard your changes?' });
  const { id } = (await service.api('POST', '/api/kb', { repo: 'billing', problem: 'Totals are low' })).entry;

  await page.goto(service.link('/kb'));
  await page.getByRole('link', { name: 'Totals are low' }).click();
  await button(dialog, 'Edit').click();
  await field(dialog, 'Fix').fill('Round once.');
  await page.keyboard.press('Escape');
  await expect(question).toBeVisible();
  await audit(page, 'form-discard');
  for (const isAsked of [false, true, false]) {
    await page.keyboard.press('Escape');
    await expect(question).toBeVisible({ visible: isAsked });
  }
  await expect(field(dialog, 'Fix')).toHaveValue('Round once.');

  await page.goBack();
  await expect(dialog).toBeHidden();
  expect(await asksBeforeReload(page)).toBe(true);
  await page.goForward();
  await expect(field(dialog, 'Fix')).toHaveValue('Round once.');
  await button(dialog, 'Close').click();
  await button(question, 'Discard').click();
  await expect(dialog).toBeHidden();
  expect((await service.api('GET', `/api/kb/${id}`)).fix).toBe('');

  await goTo(page, 'Settings');
  await field(card(page, 'Model'), 'Model').fill('scripted-small');
  await field(page, 'Provider').selectOption('anthropic');
  await expect(field(page, 'Endpoint')).toHaveValue('');
  await page.getByRole('tab', { name: 'Service' }).click();
  await page.getByRole('tab', { name: 'Model' }).click();
  await field(page, 'Provider').selectOption(model.config.provider);
  await expect(field(page, 'Endpoint')).toHaveValue(model.config.baseUrl);
  await expect(field(card(page, 'Model'), 'Model')).toHaveValue('scripted-small');
  await button(card(page, 'Model'), 'Save').click();
  await expect(button(page, 'Discard')).toBeHidden();
  await field(page, 'Provider').selectOption('ollama');
  await field(page, 'Endpoint').fill(model.config.baseUrl);
  await field(page, 'Provider').selectOption(model.config.provider);
  await button(page, 'Discard').click();
  expect(await asksBeforeReload(page), 'nothing is unsaved').toBe(false);
});

test('an attached log is sent after Attach was folded, and after a key was added', async ({
  page,
  glassbox,
  model,
}) => {
  const repos = [{ name: 'billing', workdir: glassbox.dir }];
  // With Anthropic's format even a server on this machine needs a key.
  glassbox.configure({ model: { ...model.config, provider: 'anthropic' }, repos });
  await glassbox.serve();
  await page.goto(`${glassbox.url}/#/chat`);
  await page.getByRole('textbox', { name: 'Question' }).fill(QUESTION);
  await button(page, 'Attach').click();
  await field(page, 'Log').fill('ERROR tax table is missing');
  await page.getByRole('link', { name: 'Add a key' }).click();
  await expect(button(page, 'Add a key')).toBeVisible();
  glassbox.configure({ model: model.config, repos });
  await glassbox.api('POST', '/api/auth', { provider: model.config.provider, key: KEY });
  await page.goBack();

  await expect(field(page, 'Log')).toHaveValue('ERROR tax table is missing');
  await button(page, 'Attached: 1').click();
  await expect(field(page, 'Log')).toBeHidden();
  await audit(page, 'chat-attached');
  await button(page, 'Ask').click();
  expect((await model.next()).heard).toContain('tax table is missing');
  await page.getByRole('link', { name: 'New question' }).click();
  await expect(button(page, 'Attach')).toBeVisible();
});

test('a test of the connection uses the endpoint’s secret, and holds only for its key', async ({
  page,
  service,
  model,
}) => {
  const query = '?api-version=1&api-key=in-the-query';
  await service.changeConfig((config) => (config.model.baseUrl += query));
  await page.goto(service.link('/settings'));
  await expect(field(page, 'Endpoint')).toHaveValue(/api-key=\*{8}$/);
  await button(page, 'Test the connection').click();
  const verdict = page.getByText('answered and called a tool');
  await expect(verdict).toBeVisible();
  expect(new Set(model.asked)).toEqual(new Set([`/v1/models${query}`, `/v1/chat/completions${query}`]));

  await button(page, 'Replace').click();
  await page.getByRole('dialog').getByRole('textbox').fill('sk-a-wrong-key');
  await button(page.getByRole('dialog'), 'Save').click();
  await expect(verdict).toBeHidden();
  await button(page, 'Test the connection').click();
  await expect(page.getByRole('alert')).toContainText(/401.*give a valid key.*under API key/s);
  await expect(page.getByRole('main')).not.toContainText('auth.json');

  await field(page, 'Endpoint').fill(model.config.baseUrl.replace('/v1', '/other/v1'));
  await button(card(page, 'Model'), 'Save').click();
  await expect(page.getByText('Other endpoint')).toBeVisible();
  await audit(page, 'key-elsewhere');
});
