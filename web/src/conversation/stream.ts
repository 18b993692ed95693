/** Server-sent events through `fetch`: `EventSource` cannot send the token in a header. */

import { createParser } from 'eventsource-parser';
import { path, request, type Call } from '../lib/api';
import type { QuestionInput, SessionEvent } from '../lib/schema';
import { t } from './strings';

/** The service sends heartbeats far more often, so a connection that is silent for this long is dead. */
const SILENCE_MS = 30_000;

/** Yields the events of each piece that arrives. An event that was cut off is never yielded. */
export async function* streamEvents(method: string, url: string, call: Call): AsyncGenerator<SessionEvent[]> {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  call.signal?.addEventListener('abort', hangUp);
  let arrived: SessionEvent[] = [];
  const parser = createParser({
    onEvent: ({ id, event, data }) =>
      arrived.push({ id: Number(id), type: event, at: Date.now(), data: JSON.parse(data) } as SessionEvent),
  });
  let watchdog = method === 'GET' ? setTimeout(hangUp, SILENCE_MS) : undefined;
  try {
    const response = await request(method, url, { ...call, signal: connection.signal });
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    for (;;) {
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, SILENCE_MS);
      const { done, value } = await reader.read();
      if (done) return;
      parser.feed(value);
      yield arrived;
      arrived = [];
    }
  } finally {
    clearTimeout(watchdog);
    call.signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
}

/** Answers the new conversation's id. It goes on without a listener, and is then followed like any other. */
export async function ask(question: QuestionInput): Promise<string> {
  for await (const [first] of streamEvents('POST', '/debug', { body: { ...question, stream: true } })) {
    if (first?.type === 'session') return first.data.id;
  }
  throw new Error(t.noAnswer);
}

export async function steer(id: string, message: string) {
  const response = await request('POST', path`/api/sessions/${id}/steer`, { body: { message } });
  await response.body?.cancel();
}
