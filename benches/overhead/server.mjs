// The API that the suites of HTTP calls use. It prints its port. No two of its answers are the same.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';

const row = (id) => ({ id, name: `Item ${id}`, author: 'Bo Example', price: id * 1.25, tags: ['new', 'sale'], url: `https://shop.example/items/${id}` });
const lists = new Map();

const server = createServer((request, response) => {
  const count = Number(new URL(request.url, 'http://host').searchParams.get('rows'));
  if (!lists.has(count)) lists.set(count, JSON.stringify(Array.from({ length: count }, (_, id) => row(id))));
  request.resume().on('end', () => {
    response.setHeader('content-type', 'application/json').setHeader('x-request-id', randomUUID());
    response.end(`{"etag":"${randomUUID()}","rows":${lists.get(count)}}`);
  });
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
