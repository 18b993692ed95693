import { useEffect, useRef, useState } from 'preact/hooks';
import { api, ApiError, path } from '../lib/api';
import type { Resource } from '../lib/load';
import type { SessionDetail } from '../lib/schema';
import { refreshStatus } from '../lib/status';
import { isActive, statusOf } from './events';
import { streamEvents } from './stream';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const RESTING_MS = 2000;
const RECORD_TIMEOUT_MS = 60_000;

const isLasting = (error: unknown) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

/**
 * Keeps a conversation up to date. At rest it looks for a follow-up from elsewhere now and then; `reload` does at once.
 *
 * Invariant: each event is held once and in order, as a new connection asks for those after the last one held.
 */
export function useConversation(id: string): Resource<SessionDetail> & { isReconnecting: boolean } {
  const [data, setData] = useState<SessionDetail>();
  const [error, setError] = useState<unknown>();
  const [isReconnecting, setReconnecting] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const held = useRef<SessionDetail | undefined>(undefined);
  /** The last event when the record was read. */
  const recorded = useRef(0);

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

    // The record also has what no event tells, such as the entry that was made from the conclusion.
    async function readRecord() {
      const patience = AbortSignal.timeout(RECORD_TIMEOUT_MS);
      show(await api.get<SessionDetail>(path`/api/sessions/${id}`, {}, AbortSignal.any([signal, patience])));
      recorded.current = lastId();
    }

    /** Answers how long to wait for the next step; nothing if a stream ended before its conversation did. */
    async function step() {
      if (!held.current) {
        await readRecord();
        return isActive(held.current!.status) ? 0 : RESTING_MS;
      }
      if (document.hidden && !isActive(held.current.status)) return RESTING_MS;
      await listen();
      setReconnecting(false);
      if (recorded.current !== lastId() || isActive(held.current.status))
        await Promise.all([readRecord(), refreshStatus()]);
      return isActive(held.current.status) ? undefined : RESTING_MS;
    }

    async function follow() {
      while (!signal.aborted) {
        let pause: number | undefined;
        try {
          pause = await step();
        } catch (thrown) {
          if (signal.aborted) return;
          if (!held.current || isLasting(thrown)) return setError(thrown);
          setReconnecting(true);
        }
        await new Promise((resolve) => setTimeout(resolve, pause ?? retryMs));
        retryMs = pause === undefined ? Math.min(retryMs * 2, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
      }
    }

    setError(undefined);
    void follow();
    return () => controller.abort();
  }, [id, attempt]);

  return { data, error, isLoading: !data && !error, isReconnecting, reload: () => setAttempt((count) => count + 1) };
}
