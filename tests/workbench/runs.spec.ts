import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { audit, expect, PLANTED, REPOSITORY, test, type Glassbox } from './harness';
import { chosenRow, details, open, rows, tab } from './run-page';

/** On loopback. Port 0 takes a free one. */
async function listen(port: number, asked: string[] = []) {
  const server = createServer((request, response) => response.end(String(asked.push(request.url!))));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}

async function freePairOfPorts(): Promise<number> {
  // Below the range from which the system gives ports to other tests.
  const port = 30_000 + Math.floor(Math.random() * 2000);
  const servers = await Promise.allSettled([listen(port), listen(port + 1)]);
  for (const server of servers) if (server.status === 'fulfilled') server.value.close();
  return servers.every(({ status }) => status === 'fulfilled') ? port : freePairOfPorts();
}

async function runFaultshop(glassbox: Glassbox, fault: string, tests: string) {
  const [source, cwd] = [join(REPOSITORY, 'examples/faultshop'), join(glassbox.dir, 'faultshop')];
  cpSync(source, cwd, { recursive: true, filter: (path) => !/\/(node_modules|\.run)$/.test(path) });
  symlinkSync(join(source, 'node_modules'), join(cwd, 'node_modules'));
  const port = String(await freePairOfPorts());
  const stack = JSON.parse(execFileSync('./stack.sh', ['up', fault, port], { cwd, encoding: 'utf8' }));
  try {
    const line = `npx playwright test --timeout 60000 -g '${tests}'`;
    const flags = ['--log-file', stack.log_files[0], '--source-maps', stack.source_maps];
    const { code, stdout, stderr } = await glassbox.run(['run', '--json', ...flags, '--', line], {
      cwd,
      env: stack.env,
    });
    expect(code, stderr).toBe(1);
    return stdout.trim();
  } finally {
    execFileSync('./stack.sh', ['down', port], { cwd });
  }
}

test('a faultshop run leads from its cause to every piece of evidence', async ({ page, glassbox }) => {
  const reply = await runFaultshop(glassbox, 'backend-exception', 'cart adds|checkout');
  await open(page, glassbox);
  const cause = page.getByRole('article');
  await expect(cause.getByRole('heading', { level: 2 })).toContainText("reading 'carrier'");
  await expect(cause.locator('.source [aria-current]').first()).toContainText('.carrier');
  await expect(cause.getByRole('img', { name: 'Screenshot' })).toHaveJSProperty('naturalWidth', 1280);
  await expect(page.getByRole('link', { name: 'Ask the agent' })).toHaveAttribute(
    'href',
    /^#\/chat\?run=[\w-]{36}&repo=faultshop$/,
  );
  await audit(page, 'run-causes');

  await cause
    .getByRole('listitem')
    .filter({ hasText: '/api/checkout' })
    .getByRole('link', { name: 'Details' })
    .first()
    .click();
  await page.reload();
  await expect(chosenRow(page)).toContainText('POST /api/checkout');
  await expect(rows(page).filter({ hasText: "click getByRole('button', { name: 'Place order' })" })).toBeVisible();
  for (const text of ['"error": "internal error"', '"qty": 1', 'x-request-id'])
    await expect(details(page)).toContainText(text);
  await audit(page, 'run-timeline');
  await details(page).getByRole('link', { name: 'request failed' }).click();
  await expect(details(page).locator('.source [aria-current]').first()).toContainText('.carrier');
  await details(page).getByRole('link', { name: 'Show in the log' }).click();
  await expect(chosenRow(page)).toContainText('ERROR shop: request failed');
  await page.getByRole('checkbox', { name: 'Raw' }).check();
  await expect(chosenRow(page)).toContainText('"level":50');
  await audit(page, 'run-logs');

  await details(page).getByRole('link', { name: 'Show in the timeline' }).click();
  await page.getByRole('radio', { name: 'Network' }).check();
  await expect(rows(page).filter({ hasText: 'Place order' })).toHaveCount(0);
  await rows(page).filter({ hasText: 'POST /api/checkout' }).click();
  await details(page).getByRole('link', { name: 'request failed' }).click();
  await expect(chosenRow(page), 'a backend line gets its row from any lane').toContainText('request failed');
  await page.getByRole('radio', { name: 'Network' }).check();
  await expect(page.getByText('not in this list')).toBeVisible();
  await page.getByRole('listbox').press('Home');
  await expect(details(page).getByRole('heading', { level: 2 })).toContainText('GET /cart');
  await details(page).getByRole('link', { name: 'The page at this moment' }).click();
  const captured = page.frameLocator('iframe').locator('body');
  await expect(captured).toContainText('Shop');
  await expect(captured).not.toContainText('Something went wrong');
  await page.getByRole('slider', { name: 'Moment' }).press('End');
  await expect(captured).toContainText('Something went wrong');
  await audit(page, 'run-dom');
  await page.getByRole('radio', { name: 'Accessibility tree' }).check();
  await expect(page.getByRole('tabpanel')).toContainText('button "Place order"');

  await tab(page, 'Tests').click();
  await expect(rows(page)).toHaveText([/checkout confirms the order/, /cart adds up the total/]);
  await expect(details(page).locator('.source [aria-current]')).toContainText('toHaveText(/Order');
  await audit(page, 'run-tests');

  await tab(page, 'Summary').click();
  await page.getByRole('radio', { name: 'As sent' }).check();
  await expect(page.locator('.summary-reply code')).toHaveJSProperty('textContent', reply);
  await expect(page.getByText(/The summary is \d+ times smaller/)).toBeVisible();
  await audit(page, 'run-summary');
});

test('a digest that cannot tell says why, and shows what it read', async ({ page, glassbox }) => {
  const log = 'Die Testausführung wird gestartet\n  Fehler CartTests.AddsTax\n   Erwartet:<108>. Tatsächlich:<107>.\n';
  writeFileSync(join(glassbox.dir, 'test.log'), log);
  await glassbox.run(['digest', 'test.log']);
  await open(page, glassbox);
  await expect(page.locator('.run-facts')).toContainText('Unknown');
  await expect(page.getByRole('status').filter({ hasText: 'test.log is not in English' })).toBeVisible();
  await expect(page.getByRole('tabpanel')).toContainText('Erwartet:<108>');
  await expect(page.getByRole('article')).toHaveCount(0);
  await audit(page, 'run-unknown');
});

test('a dropped log is digested, and its markup stays text', async ({ page, glassbox }) => {
  await open(page, glassbox);
  await expect(page.getByText('No runs yet')).toBeVisible();
  const dataTransfer = await page.evaluateHandle((planted) => {
    const transfer = new DataTransfer();
    const log = `2026-01-05 10:00:00 INFO ready\n2026-01-05 10:00:01 ERROR ${planted}\n`;
    transfer.items.add(new File([log], '<b class=planted>.log'));
    return transfer;
  }, PLANTED);
  await page.dispatchEvent('main', 'dragenter', { dataTransfer });
  await expect(page.getByText('Drop to digest')).toBeVisible();
  await page.dispatchEvent('main', 'drop', { dataTransfer });

  await expect(page.getByRole('heading', { level: 1 })).toHaveText('<b class=planted>.log');
  await expect(page.getByRole('article')).toContainText(PLANTED);
  for (const name of ['Timeline', 'Logs']) {
    await tab(page, name).click();
    await rows(page).filter({ hasText: PLANTED }).click();
    await expect(details(page)).toContainText(PLANTED);
    await expect(page.locator('.planted')).toHaveCount(0);
  }
  await page.getByRole('searchbox').fill('ALERT(1)"><script');
  await expect(rows(page).locator('mark')).toHaveText(['alert(1)"><script']);

  await page.getByRole('main').getByRole('link', { name: 'Runs' }).click();
  const report = '<testsuite><testcase name="adds"/></testsuite>';
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'junit.xml', mimeType: 'text/xml', buffer: Buffer.from(report) });
  await expect(page.getByText('Nothing failed')).toBeVisible();
  await page.goBack();
  await expect(page.getByRole('row')).toHaveText([/Status/, /junit\.xml/, /<img class="planted"/]);
  await audit(page, 'runs');
});

test('a run under way fills in when it ends, with the fix that is known for it', async ({ page, glassbox }) => {
  const report =
    '<testsuite><testcase name="refunds"><failure>RangeError: the purse is empty</failure></testcase></testsuite>';
  writeFileSync(join(glassbox.dir, 'report.txt'), report);
  const run = () =>
    glassbox.run(['run', '--', 'until [ -e go ]; do sleep 0.05; done; rm go; cp report.txt junit.xml; false']);
  writeFileSync(join(glassbox.dir, 'go'), '');
  const first = await run();
  await glassbox.run(['kb', 'add', '--run', 'latest', '--root-cause', PLANTED, '--fix', 'Fill it', '--approve']);
  await open(page, glassbox);
  await page.getByRole('main').getByRole('link', { name: 'Runs' }).click();

  const second = run();
  await page.getByRole('row').filter({ hasText: 'Running' }).click();
  await expect(page.getByText('The command is still running')).toBeVisible();
  writeFileSync(join(glassbox.dir, 'go'), '');
  expect([first.code, (await second).code]).toEqual([1, 1]);
  const cause = page.getByRole('article');
  for (const text of ['Known issue', PLANTED, 'Fill it']) await expect(cause).toContainText(text);
  await expect(cause.getByRole('img', { name: 'Failed in 2 of the last 2 runs' })).toBeVisible();
  await expect(page.getByText('Timeline'), 'nothing leads to a tab that has nothing').toHaveCount(0);
  await page.getByRole('button', { name: '中文' }).click();
  await expect(tab(page, '原因')).toBeVisible();
  await audit(page, 'run-known');
});

test('a captured page runs nothing and loads nothing', async ({ page, glassbox }) => {
  const asked: string[] = [];
  const counter = await listen(0, asked);
  const url = `http://127.0.0.1:${counter.port}`;
  await glassbox.run(['run', '--', 'true']);
  const outline = [
    '<main id="shop">',
    '  <h1>Till</h1>',
    `  <img src="${url}/img" alt="logo" onerror="fetch('${url}/onerror')">`,
    `  <script src="${url}/script">fetch('${url}/inline')</script>`,
    `  <link rel="stylesheet" href="${url}/link">`,
    `  <meta http-equiv="refresh" content="0; url=${url}/refresh">`,
    `  <iframe src="${url}/frame">`,
    `  <p style="background: url(${url}/style)">${PLANTED}</p>`,
    `  <a href="${url}/followed">Away</a>`,
    `  <form action="${url}/sent">`,
    `    <input type="image" src="${url}/input" value="Ada">`,
    '  <p class="late">Hidden</p> (not shown)',
  ];
  // No recorder would write such an outline, but a plugin may report any text.
  const dom = { kind: 'dom', id: '0', test: null, at: 1, url, missing: null };
  await page.route(/\/api\/runs\/[\w-]{36}$/, async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), snapshots: 1 } }),
  );
  await page.route(/\/snapshots\?/, (route) => route.fulfill({ json: { items: [dom], total: 1 } }));
  await page.route(/\/entries\/0$/, (route) => route.fulfill({ json: { raw: outline.join('\n') } }));
  try {
    await open(page, glassbox);
    await tab(page, 'Page').click();
    const frame = page.frameLocator('iframe');
    await expect(frame.getByRole('heading')).toHaveText('Till');
    await expect(frame.locator('p')).toHaveText([PLANTED]);
    await expect(frame.getByRole('textbox')).toHaveValue('Ada');
    await expect(
      frame.locator('body :is([src], [href], [style], [onerror], [action], script, link, meta, iframe, form)'),
    ).toHaveCount(0);
    await expect(page.locator('iframe')).toHaveAttribute('sandbox', 'allow-same-origin');
    await frame.getByText('Away').click();
    await page.getByRole('radio', { name: 'Markup' }).check();
    await expect(page.getByRole('tabpanel')).toContainText(`<link rel="stylesheet" href="${url}/link">`);
    await fetch(`${url}/control`);
    expect(asked).toEqual(['/control']);
  } finally {
    counter.close();
  }
});

test('every one of a million lines can be reached', async ({ page, glassbox }) => {
  const lines = Array.from({ length: 1_000_000 }, (_, index) =>
    index === 765_432 ? 'ERROR lost' : `job ${index + 1}`,
  );
  writeFileSync(join(glassbox.dir, 'big.log'), lines.join('\n'));
  await glassbox.run(['digest', 'big.log']);
  await open(page, glassbox);
  await tab(page, 'Logs').click();
  const list = page.getByRole('listbox');
  const line = (number: number) => list.locator(`[aria-posinset="${number}"]`);
  await expect(line(1)).toContainText('job 1');

  await list.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(line(1_000_000)).toContainText('job 1000000');
  await expect(line(1_000_000)).toBeInViewport({ ratio: 0.9 });
  expect(await rows(page).count()).toBeLessThan(100);

  await page.getByLabel('Go to line').fill('500,001');
  await page.keyboard.press('Enter');
  await expect(line(500_001)).toBeInViewport();
  await list.press('ArrowDown');
  await expect(details(page)).toContainText('job 500002');
  const top = async () => (await line(500_001).boundingBox())!.y;
  const before = await top();
  await list.hover();
  await page.mouse.wheel(0, 44);
  await expect.poll(top, 'the wheel moves by pixels, not by the scroll bar’s scale').toBe(before - 44);

  await page.getByRole('searchbox').fill('LOST');
  await expect(page.getByText('1 of 1,000,000 lines')).toBeVisible();
  await rows(page).click();
  await page.getByRole('button', { name: 'Show in context' }).click();
  await expect(line(765_432)).toBeInViewport();
  await page.reload();
  await expect(line(765_433)).toHaveAttribute('aria-selected', 'true');
  await expect(line(765_433)).toBeInViewport();
});

test('suspects are shown in their source, with values beside the lines', async ({ page, glassbox }) => {
  const cwd = join(glassbox.dir, 'shop');
  cpSync(join(REPOSITORY, 'tests/fixtures/examine'), cwd, { recursive: true });
  const git = 'git init -q && git add -A && git -c user.name=t -c user.email=t@example.test commit -qm first';
  execFileSync('sh', ['-c', `${git} && sed -i 's/return 0;/return 0; \\/\\/ <b>none<\\/b>/' pricing.js`], { cwd });
  await glassbox.run(['run', '--examine-time', '120s', '--', 'node --test pricing.test.js'], { cwd });
  await open(page, glassbox);
  const cause = page.getByRole('article');
  const first = cause.locator('.suspect').first();
  await expect(first.locator('summary')).toContainText(/1\. rateFor pricing\.js:7\s*just edited/);
  await expect(first.locator('[data-line="3"] mark')).toHaveText("country = 'de'");
  await expect(first.locator('[aria-current] mark')).toHaveText('→ 0');
  await expect(first.locator('[data-ran]')).toHaveCount(3);
  await expect(cause.locator('.change')).toContainText('+return 0; // <b>none</b>');
  await expect(cause.getByText('fails alone')).toBeVisible();
  await audit(page, 'run-suspects');
});
