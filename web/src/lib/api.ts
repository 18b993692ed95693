import { signal } from '@preact/signals';
import { strings } from './i18n';
import { queryString, type Params } from './router';
import { stored } from './stored';
import { onScreen } from './wording';

const t = strings(
  {
    unreachable: 'The service does not answer. Check that it is running.',
    answered: (status: number) => `The service answered with status ${status}.`,
  },
  {
    unreachable: '服务没有响应，请确认它仍在运行。',
    answered: (status) => `服务返回了状态码 ${status}。`,
  },
);

export interface List<T> {
  items: T[];
  total: number;
  limit: number;
  offset: number;
  /** Counting stopped at `total`. */
  hasMore?: boolean;
}

/** `status` is 0 when no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const token = stored<string>('token', '');

/** The last token that the service turned down. */
export const refusedToken = signal<string | null>(null);

let tokenChange: Promise<unknown> | undefined;

/** Makes one call that may replace the token. Other calls wait for it, as the old token would be refused. */
export function changeToken<T>(call: () => Promise<T>, newToken: (answer: T) => string | null | undefined) {
  const changed = call().then((answer) => {
    token.value = newToken(answer) || token.value;
    return answer;
  });
  tokenChange = Promise.allSettled([changed]).then(() => (tokenChange = undefined));
  return changed;
}

export interface Call {
  params?: Params;
  /** Sent as JSON, unless it is a form or a file. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** A token to try in place of the stored one. */
  bearer?: string;
}

/** Throws an `ApiError` unless the answer is a success. */
export async function request(method: string, path: string, call: Call = {}): Promise<Response> {
  if (tokenChange) await tokenChange;
  const bearer = call.bearer ?? token.peek();
  const headers = new Headers(call.headers);
  if (bearer) headers.set('Authorization', `Bearer ${bearer}`);
  const init: RequestInit = { method, headers, signal: call.signal };
  if (call.body instanceof FormData || call.body instanceof Blob) {
    init.body = call.body;
  } else if (call.body !== undefined) {
    init.body = JSON.stringify(call.body);
    headers.set('Content-Type', 'application/json');
  }

  const response = await fetch(path + queryString(call.params ?? {}), init).catch((error: unknown) => {
    throw call.signal?.aborted ? error : new ApiError(0, 'unreachable', t.unreachable);
  });
  if (response.ok) return response;
  if (response.status === 401 && !call.bearer && !tokenChange) refusedToken.value = bearer;
  const error = (await response.json().catch(() => null))?.error;
  throw new ApiError(response.status, error?.code ?? 'unknown', error?.message ?? t.answered(response.status));
}

async function json<T>(method: string, path: string, call: Call): Promise<T> {
  const text = await (await request(method, path, call)).text();
  return text ? JSON.parse(text) : (undefined as T);
}

export const api = {
  get: <T>(path: string, params?: Params, signal?: AbortSignal) => json<T>('GET', path, { params, signal }),
  post: <T>(path: string, body?: unknown, params?: Params) => json<T>('POST', path, { body, params }),
  put: <T>(path: string, call: Call) => json<T>('PUT', path, call),
  delete: <T>(path: string) => json<T>('DELETE', path, {}),
};

const MOST_TRIES = 5;

/** The headers of a call that fails if what the response showed has changed since. */
export const ifUnchanged = (response: Response) => ({ 'If-Match': response.headers.get('ETag') ?? '' });

/** Reads a document, and lets `write` store a change to it. If another writer comes between, both are repeated. */
export async function update<D, A>(path: string, write: (document: D, headers: Call['headers']) => Promise<A>) {
  for (let tries = 1; ; tries++) {
    const response = await request('GET', path);
    try {
      return await write(await response.json(), ifUnchanged(response));
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'changed') || tries === MOST_TRIES) throw error;
    }
  }
}

/** A template tag that escapes what is put into a path: path`/api/kb/${id}`. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

export const messageOf = (error: unknown) => onScreen(error instanceof Error ? error.message : String(error));

/** Hands the user a file. */
export function download(name: string, contents: Blob) {
  const url = URL.createObjectURL(contents);
  Object.assign(document.createElement('a'), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
