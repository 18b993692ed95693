import { ArrowRight, FolderGit2 } from 'lucide-preact';
import { useEffect } from 'preact/hooks';
import { href, navigate, param } from '../lib/router';
import { SyncBadge, SyncNotice, useSyncs } from '../settings/sync';
import { NewToken } from '../settings/token';
import { Button, toast } from '../ui';
import { t } from './strings';

export interface Outcome {
  /** The token, if the service made it. */
  token?: string | null;
  repo?: string;
}

/** Goes to the page that asked for set-up, if one did. */
export const leave = () =>
  navigate(param('next').startsWith('#/') ? param('next') : href('/dashboard'), { replace: true });

export function Done({ token, repo }: Outcome) {
  const syncs = useSyncs();
  useEffect(() => void (repo && syncs.sync([repo]).catch(toast.error)), []);
  const own = syncs.repos.data?.find(({ name }) => name === repo);
  return (
    <>
      <div class="stack tight">
        <h1>{t.done}</h1>
        <p class="muted">{t.doneWhy}</p>
      </div>
      {token && <NewToken token={token} />}
      {own && (
        <>
          <div class="row" role="status">
            <FolderGit2 />
            <strong>{own.name}</strong>
            <SyncBadge repo={own} />
          </div>
          <SyncNotice repo={own} />
          {own.state.lastSync?.error && <p class="muted">{t.syncLater}</p>}
        </>
      )}
      <div class="row">
        <span class="grow" />
        <Button variant="primary" onClick={leave}>
          {t.open}
          <ArrowRight />
        </Button>
      </div>
    </>
  );
}
