import { expect, test } from 'vitest';

// Vitest overwrites BASE_URL in its workers.
const origin = process.env.DESK_URL;
const headers = { 'content-type': 'application/json', 'x-api-key': 'dk9f27c1e04ab85d63f7a2c90e41b6d8' };

const get = (path) => fetch(origin + path, { headers });
const post = (path, body) => fetch(origin + path, { method: 'POST', headers, body: JSON.stringify(body) });
const json = async (response) => (await response).json();

test('a call without a key is refused', async () => {
  expect((await fetch(`${origin}/api/sla`)).status).toBe(401);
});

test.for([
  ['an English', 'Keyboard is sticky'],
  ['a German', 'Drucker läuft nicht'],
])('%s request gets a receipt', async ([, subject]) => {
  const { id } = await json(post('/api/tickets', { subject }));
  await expect.poll(() => json(get(`/api/tickets/${id}/mails`)), { timeout: 3000, interval: 200 }).toHaveLength(1);
});

test('the SLA report gives each wait', async () => {
  const expected = Array.from({ length: 150 }, (_, index) => index + 1).map((n) => ({
    ref: `HD-${1000 + n}`,
    subject: `Printer ${n} is offline`,
    minutes: n === 87 ? 1877 : 10 + n,
  }));
  expect(await json(get('/api/sla'))).toEqual(expected);
});

test('migrated tickets can be looked up', async () => {
  const rows = ['low', 'normal', 'urgent'].map((priority, n) => ({ ref: `OLD-${n + 1}`, subject: 'Migrated', priority }));
  expect((await post('/api/imports', rows)).status).toBe(200);
  const { id } = await json(get('/api/tickets/by-ref/OLD-1'));
  expect((await post(`/api/tickets/${id}/comments`, { body: 'Moved from the old desk' })).status).toBe(201);
  for (const { ref } of rows) expect((await get(`/api/tickets/by-ref/${ref}`)).status).toBe(200);
});
