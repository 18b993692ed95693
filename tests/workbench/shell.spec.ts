import { button, field, goTo, test } from './billing';
import { audit, expect } from './harness';

test('the token is asked for once, and again when it stops working', async ({ page, service, expectedErrors }) => {
  expectedErrors.push(/status of 401/, /status of 404.*rec_none/);
  const prompt = field(page, 'Access token');
  await page.goto(`${service.url}/web/#/sessions`);
  await expect(prompt).toBeFocused();
  for (const wrong of ['令牌', 'wrong']) {
    await prompt.fill(wrong);
    await prompt.press('Enter');
    await expect(page.getByRole('alert')).toContainText('does not accept');
  }
  await audit(page, 'token');
  await prompt.fill(` ${service.token} `);
  await prompt.press('Enter');
  await expect(page.getByText('No questions yet')).toBeVisible();
  await page.reload();
  await expect(page.getByRole('link', { name: 'API docs' })).toHaveAttribute('href', '/docs');

  await page.goto(`${service.url}/web/#/sessions/rec_none`);
  await expect(page.getByRole('alert')).toContainText('Not found');
  await page.goto(`${service.url}/web/#/setup`);
  await expect(page.getByText('No conversations yet'), 'the wizard is not offered over a config').toBeVisible();

  await service.api('POST', '/api/config/regenerate-token');
  await page.goto(`${service.url}/web/#/kb`);
  await prompt.fill(service.token);
  await prompt.press('Enter');
  await expect(page.getByRole('heading', { name: 'Knowledge' })).toBeVisible();
  await button(page, 'Forget the token').click();
  await expect(prompt).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(service.token);
});

test('with no token on this machine it opens at once, and says when the service is gone', async ({
  page,
  glassbox,
  model,
  expectedErrors,
}) => {
  glassbox.configure({ model: model.config });
  await glassbox.serve();
  await page.goto(`${glassbox.url}/#/kb`);
  await expect(page.getByText('Nothing has been learned yet')).toBeVisible();
  await goTo(page, 'Chat');
  await expect(page.getByText('Add a repository first')).toBeVisible();

  expectedErrors.push(/net::ERR_/);
  await glassbox.kill();
  await goTo(page, 'Knowledge');
  await expect(page.getByRole('alert')).toContainText('The service does not answer');
  await audit(page, 'unreachable');
});

test('under `glassbox open` a page that needs set-up offers it, and is shown afterwards', async ({
  page,
  glassbox,
  model,
}) => {
  await glassbox.serve(['open', '--no-browser']);
  await page.goto(glassbox.link('/chat'));
  await page.getByRole('link', { name: 'Set up glassbox' }).click();
  await field(page, 'Provider').selectOption(model.config.provider);
  await field(page, 'Model').fill(model.config.id);
  await field(page, 'Endpoint').fill(model.config.baseUrl);
  await button(page, 'Next').click();
  await button(page, 'Skip').click();
  await field(page, 'Access token').fill('a-token-of-my-own');
  await audit(page, 'wizard-access');
  await button(page, 'Finish').click();
  await button(page, 'Open the workbench').click();
  await expect(page.getByText('Add a repository first')).toBeVisible();
  expect(glassbox.token).toBe('a-token-of-my-own');
});

test.describe('on a Chinese phone', () => {
  test.use({ locale: 'zh-CN', viewport: { width: 390, height: 844 } });

  test('it speaks Chinese, and keeps the language and theme that are chosen', async ({ page, service }) => {
    await page.goto(service.link('/dashboard'));
    await expect(page.getByText('还没有对话')).toBeVisible();
    await expect(page.locator('html')).toHaveAttribute('lang', 'zh-CN');
    await button(page, '菜单').click();
    await audit(page, 'menu-zh');
    await button(page, 'English').click();
    await expect(page.getByText('No conversations yet')).toBeVisible();
    await button(page, 'Theme: system').click();
    await button(page, 'Theme: light').click();
    await goTo(page, 'Settings');
    await expect(page.getByRole('navigation', { name: 'Main' })).toBeHidden();
    await page.reload();
    await expect(page).toHaveTitle('Settings · glassbox');
    await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  });
});

test('the first load of each page is under 150 kB', async ({ page, service }) => {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Network.enable');
  await devtools.send('Network.setCacheDisabled', { cacheDisabled: true });
  for (const route of ['dashboard', 'runs', 'costs', 'chat', 'sessions', 'kb', 'plugins', 'settings']) {
    await page.goto('about:blank');
    await page.goto(service.link(`/${route}`));
    await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    await expect(page.locator('.loading')).toHaveCount(0);
    const bytes = await page.evaluate(() => {
      const entries = ['navigation', 'resource'].flatMap(
        (type) => performance.getEntriesByType(type) as PerformanceResourceTiming[],
      );
      return entries.reduce((sum, entry) => sum + entry.encodedBodySize, 0);
    });
    console.log(`#/${route}: ${Math.round(bytes / 1000)} kB`);
    expect(bytes).toBeGreaterThan(20_000);
    expect(bytes).toBeLessThan(150_000);
  }
});
