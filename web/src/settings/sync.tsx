import { useEffect, useRef, useState } from 'preact/hooks';
import { api, messageOf, path } from '../lib/api';
import type { RepoSync, SyncJob } from '../lib/schema';
import { Badge, Spinner } from '../ui';
import { t } from './strings';

const POLL_MS = 400;

/** Starts syncs, and has the latest word on each repository, by its name. */
export function useSync(onDone?: () => void) {
  const [progress, setProgress] = useState(new Map<string, RepoSync>());
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);
  const note = (repos: RepoSync[]) =>
    setProgress((old) => new Map([...old, ...repos.map((repo) => [repo.name, repo] as const)]));

  async function sync(names: string[]) {
    note(names.map((name) => ({ name, status: 'waiting' })));
    try {
      let job = await api.post<SyncJob>('/api/sync', { repos: names });
      while (job.status === 'running' && isShown.current) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        job = await api.get<SyncJob>(path`/api/sync/${job.jobId}`);
        note(job.repos);
      }
    } catch (error) {
      note(names.map((name) => ({ name, status: 'failed', error: messageOf(error) })));
    }
    onDone?.();
  }

  return { progress, sync };
}

export const isSyncing = (sync?: RepoSync) => sync?.status === 'waiting' || sync?.status === 'running';

export function SyncBadge({ sync }: { sync: RepoSync }) {
  if (isSyncing(sync))
    return (
      <Badge tone="info">
        <Spinner />
        {t.syncing}
      </Badge>
    );
  if (!sync.result) return <Badge tone="danger">{t.syncFailed}</Badge>;
  return <Badge tone={sync.result.action === 'skipped' ? 'warn' : 'ok'}>{t.synced[sync.result.action]}</Badge>;
}
