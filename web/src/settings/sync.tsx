// The state of a repository's working copy. The service keeps it, so every page and tab shows the same.

import { RefreshCw } from 'lucide-preact';
import { api } from '../lib/api';
import { useRepos } from '../lib/lists';
import type { RepoStatus } from '../lib/schema';
import { onScreen } from '../lib/wording';
import { Badge, Button, common, Notice, Spinner, Time } from '../ui';
import { t } from './strings';

const [SYNCING_MS, RESTING_MS] = [500, 10_000];

/** The repositories, kept up to date; and how to sync some of them. */
export function useSyncs() {
  const repos = useRepos((all) => (all.some(({ isSyncing }) => isSyncing) ? SYNCING_MS : RESTING_MS));
  const ask = (route: string) => (names: string[]) => api.post(route, { repos: names }).then(repos.reload);
  return { repos, sync: ask('/api/sync'), cancel: ask('/api/sync/cancel') };
}

type Syncs = ReturnType<typeof useSyncs>;

export function SyncButton({ repo: { name, isSyncing }, syncs }: { repo: RepoStatus; syncs: Syncs }) {
  return isSyncing ? (
    <Button small label={t.cancelSync(name)} onClick={() => syncs.cancel([name])}>
      {common.cancel}
    </Button>
  ) : (
    <Button small icon={RefreshCw} label={t.syncRepo(name)} onClick={() => syncs.sync([name])} />
  );
}

export function SyncBadge({ repo: { isSyncing, state } }: { repo: RepoStatus }) {
  const { result, error } = state.lastSync ?? {};
  if (isSyncing)
    return (
      <Badge tone="info">
        <Spinner />
        {t.syncing}
      </Badge>
    );
  if (error) return <Badge tone="danger">{t.syncFailed}</Badge>;
  if (!state.synced || state.isOutdated) return <Badge tone="warn">{t.notSynced}</Badge>;
  return result ? <Badge tone={result.action === 'skipped' ? 'warn' : 'ok'}>{t.synced[result.action]}</Badge> : null;
}

export function LastSync({ repo: { state } }: { repo: RepoStatus }) {
  return (
    state.lastSync && (
      <span>
        {t.lastSync} <Time at={state.lastSync.at} />
      </span>
    )
  );
}

export function SyncNotice({ repo: { isSyncing, state } }: { repo: RepoStatus }) {
  const { result, error } = state.lastSync ?? {};
  const remarks = [error, result?.note, state.isOutdated && t.outdated].filter(Boolean).join('\n');
  if (isSyncing || !remarks) return null;
  return <Notice tone={error ? 'danger' : state.isOutdated ? 'warn' : 'info'}>{onScreen(remarks)}</Notice>;
}
