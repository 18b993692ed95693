import { useEffect, useRef, useState } from 'preact/hooks';
import { api, ApiError, path } from '../lib/api';
import type { Resource } from '../lib/load';
import type { SessionDetail } from '../lib/schema';
import { refreshStatus } from '../lib/status';
import { isActive, statusOf } from './events';
import { streamEvents } from './stream';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const RECORD_TIMEOUT_MS = 60_000;

const isLasting = (error: unknown) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

/**
 * Keeps a conversation up to date until it is at rest; `reload` takes it up again.
 *
 * Invariant: each event is held once and in order, as a new connection asks for those after the last one held.
 */
export function useConversation(id: string): Resource<SessionDetail> & { isReconnecting: boolean } {
  const [data, setData] = useState<SessionDetail>();
  const [error, setError] = useState<unknown>();
  const [isReconnecting, setReconnecting] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const held = useRef<SessionDetail | undefined>(undefined);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let retryMs = FIRST_RETRY_MS;
    const lastId = () => held.current?.events.at(-1)?.id ?? 0;

    function show(conversation: SessionDetail) {
      signal.throwIfAborted();
      setData((held.current = conversation));
      setReconnecting(false);
    }

    async function listen() {
      const headers = { 'Last-Event-ID': String(lastId()) };
      for await (const arrived of streamEvents('GET', path`/api/sessions/${id}/replay`, { headers, signal })) {
        const before = held.current!;
        const events = before.events.concat(arrived.filter((event) => event.id > lastId()));
        show({ ...before, events, status: statusOf(arrived) ?? before.status });
        retryMs = FIRST_RETRY_MS;
      }
    }

    async function follow() {
      while (!signal.aborted) {
        try {
          const hasListened = held.current !== undefined;
          if (hasListened) await listen();
          // The record also has what no event tells, such as the entry that was made from the conclusion.
          const patience = AbortSignal.timeout(RECORD_TIMEOUT_MS);
          show(await api.get<SessionDetail>(path`/api/sessions/${id}`, {}, AbortSignal.any([signal, patience])));
          if (!isActive(held.current!.status)) return void (hasListened && (await refreshStatus()));
          if (!hasListened) continue;
        } catch (thrown) {
          if (signal.aborted) return;
          if (!held.current || isLasting(thrown)) return setError(thrown);
          setReconnecting(true);
        }
        await new Promise((resolve) => setTimeout(resolve, retryMs));
        retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
      }
    }

    setError(undefined);
    void follow();
    return () => controller.abort();
  }, [id, attempt]);

  return { data, error, isLoading: !data && !error, isReconnecting, reload: () => setAttempt((count) => count + 1) };
}
