// A model server in OpenAI's wire format. The test speaks for the model, piece by piece.

import { EventEmitter, on, once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const KEY = 'sk-scripted-0123456789abcdef';
export const MODEL = 'scripted-large';

/** One request of the agent's, and the reply to it. */
export class Turn {
  constructor(
    /** The messages that the model was sent, as JSON. */
    readonly heard: string,
    private readonly response: ServerResponse,
  ) {}

  say(content: string) {
    this.send({ choices: [{ index: 0, delta: { role: 'assistant', content } }] });
    return this;
  }

  /** Ends the reply, with these tool calls. */
  end(...calls: [name: string, input: object][]) {
    calls.forEach(([name, input], index) => {
      const call = {
        index,
        id: `call_${crypto.randomUUID()}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      };
      this.send({ choices: [{ index: 0, delta: { tool_calls: [call] } }] });
    });
    this.send({ choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }] });
    this.send({ choices: [], usage: { prompt_tokens: 2100, completion_tokens: 140, total_tokens: 2240 } });
    this.response.end('data: [DONE]\n\n');
  }

  /** Ends the stream before the reply has ended. */
  breakOff() {
    this.response.end();
  }

  refuse(status: number, message: string) {
    this.response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify({ error: { message } }));
  }

  private send(chunk: object) {
    if (!this.response.headersSent) this.response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    this.response.write(`data: ${JSON.stringify({ object: 'chat.completion.chunk', model: MODEL, ...chunk })}\n\n`);
  }
}

export async function startModel() {
  const emitter = new EventEmitter();
  const turns = on(emitter, 'turn');
  const asked: string[] = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || '{}');
    asked.push(request.url!);
    const turn = new Turn(JSON.stringify(body.messages), response);
    if (request.headers.authorization !== `Bearer ${KEY}`) turn.refuse(401, 'Incorrect API key provided');
    else if (request.url?.split('?')[0]!.endsWith('/models')) response.end(JSON.stringify({ data: [{ id: MODEL }] }));
    // The test of a connection offers this tool, and no other.
    else if (body.tools[0].function.name !== 'ping') emitter.emit('turn', turn);
    else if (body.messages.length === 1) turn.end(['ping', { word: 'hello' }]);
    else turn.say('OK').end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    /** This provider has no address of its own, so no mistake in a test can reach a real one. */
    config: {
      provider: 'openai-compatible',
      id: MODEL,
      baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    },
    /** The path and query of each request. */
    asked,
    next: async (): Promise<Turn> => (await turns.next()).value[0],
    stop: () => server.close().closeAllConnections(),
  };
}

export type Model = Awaited<ReturnType<typeof startModel>>;
