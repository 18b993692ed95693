import { FolderGit2, Pencil, Plus, RefreshCw, Trash2 } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { useRepos } from '../lib/lists';
import type { Repo, RepoStatus, RepoSync } from '../lib/schema';
import { Badge, Button, Card, common, Confirm, Dialog, Empty, Form, Loaded, Notice, toast, useFields } from '../ui';
import { RepoFields, repoOf, repoValues } from './repo-fields';
import { t } from './strings';
import { isSyncing, SyncBadge, useSync } from './sync';

function RepoDialog({ old, onSaved, onClose }: { old?: Repo; onSaved: (repo: Repo) => void; onClose: () => void }) {
  const fields = useFields(repoValues(old));
  async function save() {
    const repo = repoOf(fields.values, old);
    onSaved(await (old ? api.put<Repo>(path`/api/repos/${old.name}`, repo) : api.post<Repo>('/api/repos', repo)));
    onClose();
  }
  return (
    <Dialog title={old ? t.editRepo(old.name) : t.addRepo} onClose={onClose}>
      <Form submit={common.save} onSubmit={save} onCancel={onClose}>
        <RepoFields fields={fields} old={old} />
      </Form>
    </Dialog>
  );
}

function RepoFacts({ repo: { name, url, workdir, permissions, state }, sync }: { repo: RepoStatus; sync?: RepoSync }) {
  return (
    <div class="grow repo-facts">
      <div class="row">
        <strong class="truncate">{name}</strong>
        {sync ? <SyncBadge sync={sync} /> : !state.synced && <Badge tone="warn">{t.notSynced}</Badge>}
        {state.hasLocalChanges && <Badge tone="warn">{t.localChanges}</Badge>}
      </div>
      <code class="muted truncate">{url ?? workdir}</code>
      <div class="meta">
        <span>{t.modes[permissions.mode]}</span>
        {state.branch && <span>{state.branch}</span>}
        {state.commit && <code>{state.commit.slice(0, 8)}</code>}
      </div>
    </div>
  );
}

export function Repos() {
  const repos = useRepos();
  const { progress, sync } = useSync(repos.reload);
  const [editing, setEditing] = useState<{ old?: Repo }>();
  const [removing, setRemoving] = useState('');
  const names = repos.data?.map(({ name }) => name) ?? [];

  function saved({ name }: Repo) {
    repos.reload();
    if (editing?.old) toast.ok(t.saved);
    else void sync([name]);
  }

  function row(repo: RepoStatus) {
    const { name } = repo;
    const own = progress.get(name);
    const remark = own?.error ?? own?.result?.note;
    return (
      <li key={name} class="repo">
        <RepoFacts repo={repo} sync={own} />
        <div class="row">
          <Button small icon={RefreshCw} label={t.syncRepo(name)} busy={isSyncing(own)} onClick={() => sync([name])} />
          <Button small icon={Pencil} label={t.editRepo(name)} onClick={() => setEditing({ old: repo })} />
          <Button small icon={Trash2} label={t.removeRepo(name)} onClick={() => setRemoving(name)} />
        </div>
        {remark && <Notice tone={own?.error ? 'danger' : 'info'}>{remark}</Notice>}
      </li>
    );
  }

  const actions = (
    <>
      {names.length > 0 && (
        <Button icon={RefreshCw} onClick={() => sync(names)}>
          {t.syncAll}
        </Button>
      )}
      <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
        {t.addRepo}
      </Button>
    </>
  );
  return (
    <Card flush title={t.tabs.repos} actions={<div class="row">{actions}</div>}>
      <Loaded of={repos}>
        {(all) =>
          all.length > 0 ? (
            <ul class="link-list">{all.map(row)}</ul>
          ) : (
            <Empty icon={FolderGit2} title={t.noRepos}>
              {t.noReposWhy}
            </Empty>
          )
        }
      </Loaded>
      {editing && <RepoDialog old={editing.old} onSaved={saved} onClose={() => setEditing(undefined)} />}
      {removing && (
        <Confirm
          title={t.removeRepo(removing)}
          action={t.remove}
          onConfirm={() => api.delete(path`/api/repos/${removing}`).then(repos.reload)}
          onClose={() => setRemoving('')}
        >
          {t.removeRepoWhy}
        </Confirm>
      )}
    </Card>
  );
}
