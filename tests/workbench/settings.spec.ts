import { readFileSync } from 'node:fs';
import { button, card, field, test } from './billing';
import { audit, expect } from './harness';
import { KEY } from './model';

test('every setting reaches the files, and leaves the others as they were', async ({
  page,
  service,
  expectedErrors,
}) => {
  const dialog = page.getByRole('dialog');
  const config = () => service.read('config.json');
  const tab = (name: string) => page.getByRole('tab', { name }).click();
  await page.goto(service.link('/settings'));

  await test.step('the model, keys and limits', async () => {
    await field(card(page, 'Model'), 'Model').fill('scripted-small');
    await audit(page, 'settings-model');
    service.configure({ ...config(), team: 'payments' });
    await button(card(page, 'Model'), 'Save').click();
    await expect.poll(config).toMatchObject({ model: { id: 'scripted-small' }, team: 'payments' });
    await field(page, 'Turns').fill('12');
    await button(card(page, 'Limits'), 'Save').click();
    await expect.poll(config).toMatchObject({ agent: { maxTurns: 12 } });

    await page.getByRole('button', { name: 'Remove the key' }).click();
    await button(dialog, 'Remove').click();
    await expect(page.getByText('No provider has a key yet.')).toBeVisible();
    await button(page, 'Add a key').click();
    await field(dialog, 'API key').and(page.getByRole('textbox')).fill(KEY);
    await button(dialog, 'Save').click();
    await button(page, 'Test').click();
    await expect(page.getByText('scripted-small answered')).toBeVisible();
    expect(await page.content()).not.toContain(KEY);
  });

  await test.step('repositories', async () => {
    expectedErrors.push(/status of 400.*api\/config/);
    await tab('Repositories');
    await button(page, 'Add a repository').click();
    await field(dialog, 'Git URL').fill(`file://${service.dir}/ledger.git`);
    await field(dialog, 'Denied commands').fill('rm(');
    await button(dialog, 'Save').click();
    await expect(dialog.getByRole('alert')).toContainText('no regular expression');
    await field(dialog, 'Denied commands').fill('rm\\s+-rf');
    await button(dialog, 'Save').click();
    await expect(page.getByText('Sync failed')).toBeVisible();
    await audit(page, 'settings-repos');

    const withContainers = config();
    const unshown = { containers: ['db'], folders: ['/srv/packages'], hide: ['.env'], limits: { memoryMb: 512 } };
    Object.assign(withContainers.repos[1].permissions, unshown);
    service.configure(withContainers);
    await page.reload();
    await button(page, 'Edit ledger').click();
    await field(dialog, 'Git URL').fill(config().repos[0].url);
    await field(dialog, 'Files').selectOption('read-write');
    await button(dialog, 'Save').click();
    await button(page, 'Sync all').click();
    await expect(page.getByRole('listitem')).toContainText(['Up to date', 'Cloned']);
    expect(config().repos[1].permissions).toMatchObject({ mode: 'read-write', bash: { deny: ['rm\\s+-rf'] } });
    expect(config().repos[1].permissions.bash.allow, 'the default list still applies').toBeUndefined();
    expect(config().repos[1].permissions, 'what the form does not show stays').toMatchObject(unshown);
    await button(page, 'Remove ledger').click();
    await button(dialog, 'Remove').click();
    await expect(page.getByRole('listitem')).toHaveCount(1);
  });

  await test.step('knowledge', async () => {
    await tab('Knowledge');
    await page.getByLabel('Review new entries first').uncheck();
    await field(page, 'Lowest score').fill('0.25');
    await audit(page, 'settings-knowledge');
    await button(page, 'Save').click();
    await expect
      .poll(config)
      .toMatchObject({ knowledge: { reviewRequired: false, retrieval: { topK: 5, minScore: 0.25 } } });
  });

  await test.step('token, address, export and import', async () => {
    await tab('Service');
    await button(page, 'Choose a token').click();
    await field(dialog, 'Access token').fill('a-token-of-my-own');
    await button(dialog, 'Save').click();
    await expect(dialog).toBeHidden();
    expect(service.token).toBe('a-token-of-my-own');

    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()]);
    const exported = readFileSync(await download.path(), 'utf8');
    expect(exported).not.toContain(service.token);
    await field(page, 'Port').fill('9999');
    await button(page, 'Save').click();
    await expect(page.getByText('Restart the service')).toBeVisible();

    await page.locator('input[type=file]').setInputFiles({
      name: 'config.json',
      mimeType: 'application/json',
      buffer: Buffer.from(`// moved\n${exported}`),
    });
    await button(dialog, 'Import').click();
    await expect(field(page, 'Port')).toHaveValue('8787');
    expect(config()).toMatchObject({ team: 'payments', server: { port: 8787, authToken: 'a-token-of-my-own' } });
  });
});
