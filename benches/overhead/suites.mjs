// The suites of overhead.mjs. Each gets an empty folder, and returns its command. None sleeps, so that glassbox's own work
// cannot hide in a wait.
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { root } from '../common.mjs';

const SHOP_PORT = process.env.SHOP_PORT ?? 4100;
const PYTEST = `${root}/tests/.venv/bin/pytest`;
/** The rows of an answer: 0.2 kB, and 41 kB. */
const ROWS = { small: 1, large: 330 };
const times = (count, text) => Array.from({ length: count }, (_, n) => text(n));

/** Writes `files` files of `tests` tests each. The `#` in their name is a number. */
function write(cwd, name, files, tests, head, test) {
  for (let file = 0; file < files; file++) writeFileSync(`${cwd}/${name.replace('#', file)}`, [head, ...times(tests, test)].join('\n'));
  if (name.endsWith('.py')) return;
  writeFileSync(`${cwd}/package.json`, '{}');
  symlinkSync(`${root}/tests/node_modules`, `${cwd}/node_modules`);
}

async function withServer(command) {
  const server = spawn(process.execPath, [`${import.meta.dirname}/server.mjs`], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [port] = await once(server.stdout, 'data');
  return { command, env: { API: `http://127.0.0.1:${Number(port)}` }, stop: () => server.kill() };
}

// A suite of HTTP calls has 500 tests of 20 calls, half of them with a body, and parses every answer.
const NODE_CLIENTS = {
  fetch: 'const call = async (url, options) => (await fetch(url, options)).json();',
  http: `import { request } from 'node:http';
import { json } from 'node:stream/consumers';
const call = (url, options) => new Promise((resolve) => request(url, options, resolve).end(options.body)).then(json);`,
};
const NODE_RUNNERS = {
  node: { head: "import test from 'node:test';\nimport assert from 'node:assert';", file: 's#.test.mjs', command: 'node --test' },
  jest: { head: "const assert = require('node:assert');", file: 's#.test.js', command: 'npx jest' },
  vitest: { head: "import { assert, test } from 'vitest';", file: 's#.test.mjs', command: 'npx vitest run' },
};

const nodeCalls = (runner, client) => (rows) => (cwd) => {
  const { head, file, command } = NODE_RUNNERS[runner];
  const test = (n) => `test('calls ${n}', async () => {
  const headers = { authorization: 'Bearer k3J9xQ7vLm2Zp8Rt${n}', 'content-type': 'application/json' };
  for (let id = 0; id < 20; id++) {
    const options = id % 2 ? { method: 'POST', headers, body: JSON.stringify({ id, name: 'Item' }) } : { headers };
    assert.equal((await call(\`\${process.env.API}/items/\${id}?rows=${rows}\`, options)).rows.length, ${rows});
  }
});`;
  write(cwd, file, 5, 100, `${head}\n${NODE_CLIENTS[client]}`, test);
  return withServer(command);
};

const answer = (rows) => `import uuid
ROWS = [{"id": id, "name": f"Item {id}", "author": "Bo Example", "price": id * 1.25, "tags": ["new", "sale"],
         "url": f"https://shop.example/items/{id}"} for id in range(${rows})]
def answer():
    return {"etag": str(uuid.uuid4()), "rows": ROWS}`;
const PYTHON_CLIENTS = {
  requests: () => 'import os, requests\nAPI, client = os.environ["API"], requests.Session()',
  httpx: () => 'import os, httpx\nAPI, client = os.environ["API"], httpx.Client()',
  fastapi: (rows) => `import fastapi, fastapi.testclient
${answer(rows)}
app = fastapi.FastAPI()
@app.api_route("/items/{id}", methods=["GET", "POST"])
async def items(id: int):
    return fastapi.responses.JSONResponse(answer())
API, client = "", fastapi.testclient.TestClient(app)`,
  flask: (rows) => `import flask
${answer(rows)}
app = flask.Flask("shop")
app.route("/items/<id>", methods=["GET", "POST"])(lambda id: answer())
API, client = "", app.test_client()`,
};

const pythonCalls = (client) => (rows) => (cwd) => {
  const test = (n) => `def test_calls_${n}():
    headers = {"authorization": "Bearer k3J9xQ7vLm2Zp8Rt${n}"}
    for id in range(20):
        url = f"{API}/items/{id}?rows=${rows}"
        response = client.post(url, headers=headers, json={"id": id, "name": "Item"}) if id % 2 else client.get(url, headers=headers)
        assert len(response.json${client === 'flask' ? '' : '()'}["rows"]) == ${rows}
`;
  writeFileSync(`${cwd}/shop.py`, PYTHON_CLIENTS[client](rows));
  write(cwd, 'test_s#.py', 5, 100, 'from shop import API, client', test);
  return withServer(PYTEST);
};

const calls = {
  'node-fetch': nodeCalls('node', 'fetch'),
  'node-http': nodeCalls('node', 'http'),
  'jest-fetch': nodeCalls('jest', 'fetch'),
  'vitest-fetch': nodeCalls('vitest', 'fetch'),
  ...Object.fromEntries(Object.keys(PYTHON_CLIENTS).map((client) => [client, pythonCalls(client)])),
};

export const suites = {
  playwright() {
    const cwd = `${root}/examples/faultshop`;
    execSync(`./stack.sh up none ${SHOP_PORT}`, { cwd });
    const env = { BASE_URL: `http://127.0.0.1:${SHOP_PORT}` };
    const stop = () => execSync(`./stack.sh down ${SHOP_PORT}`, { cwd });
    return { cwd, env, command: 'npx playwright test', flags: `--log-file .run/${SHOP_PORT}/backend.log`, stop };
  },
  jest(cwd) {
    const test = (n) => `test('hash ${n}', () => expect(require('crypto').pbkdf2Sync('a', 'b', 80000, 32, 'sha512')).toHaveLength(32));`;
    write(cwd, 's#.test.js', 10, 20, '', test);
    return { command: 'npx jest' };
  },
  pytest(cwd) {
    const test = (n) => `def test_hash_${n}():\n    assert len(hashlib.pbkdf2_hmac("sha512", b"a", b"b", 50000)) == 64\n`;
    write(cwd, 'test_s#.py', 10, 20, 'import hashlib', test);
    return { command: PYTEST };
  },
  'pytest-quick'(cwd) {
    write(cwd, 'test_s#.py', 50, 100, '', (n) => `def test_sum_${n}():\n    assert sum([${n}, 1]) == ${n + 1}\n`);
    return { command: PYTEST };
  },
  // 500 tests of 200 statements.
  sqlalchemy(cwd) {
    const head = `import sqlalchemy as sa
db, item = sa.create_engine("sqlite://"), sa.Table("item", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
item.create(db)`;
    const test = (n) => `def test_rows_${n}():
    with db.connect() as connection:
        for id in range(100):
            connection.execute(item.insert(), {"id": id, "name": "Item"})
            assert connection.execute(item.select().where(item.c.id == id)).one().name == "Item"
`;
    write(cwd, 'test_s#.py', 5, 100, head, test);
    return { command: PYTEST };
  },
  ...Object.fromEntries(Object.entries(calls).flatMap(([name, suite]) => Object.entries(ROWS).map(([size, rows]) => [`${name}-${size}`, suite(rows)]))),
};
