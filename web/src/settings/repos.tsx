import { FolderGit2, Pencil, Plus, RefreshCw, Trash2 } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import type { Config, Repo, RepoStatus } from '../lib/schema';
import { Badge, Button, Card, common, Confirm, Dialog, Empty, Form, hasDraft, Loaded, toast, useFields } from '../ui';
import { saveConfig } from './config';
import { RepoFields, repoValues, withChanges } from './repo-fields';
import { t } from './strings';
import { LastSync, SyncBadge, SyncButton, SyncNotice, useSyncs } from './sync';

const draftKey = (repo?: Repo) => `repo ${repo?.name ?? ''}`;

function RepoDialog({ old, onSaved, onClose }: { old?: Repo; onSaved: (name: string) => void; onClose: () => void }) {
  const fields = useFields(draftKey(old), repoValues(old));

  function apply({ repos }: Config) {
    const index = old ? repos.findIndex(({ name }) => name === old.name) : repos.length;
    if (index < 0) throw new Error(t.repoGone);
    const changes = fields.changesTo(
      repoValues(repos[index]),
      ['url', 'signIn', 'token', 'tokenEnv'],
      ['hasOwnList', 'allow'],
    );
    repos[index] = withChanges(changes, repos[index]);
  }

  async function save() {
    await saveConfig(apply);
    onSaved(fields.values.name.trim());
    onClose();
  }

  return (
    <Dialog title={old ? t.editRepo(old.name) : t.addRepo} onClose={onClose}>
      <Form fields={fields} submit={common.save} onSubmit={save} onCancel={onClose}>
        <RepoFields fields={fields} old={old} />
      </Form>
    </Dialog>
  );
}

function RepoFacts({ repo }: { repo: RepoStatus }) {
  const { name, url, workdir, branch, permissions, state } = repo;
  const isCurrent = state.synced && !state.isOutdated;
  const shownBranch = isCurrent ? state.branch : branch;
  return (
    <div class="grow repo-facts">
      <div class="row">
        <strong class="truncate">{name}</strong>
        <SyncBadge repo={repo} />
        {state.hasLocalChanges && <Badge tone="warn">{t.localChanges}</Badge>}
      </div>
      <code class="muted truncate">{url ?? workdir}</code>
      <div class="meta">
        <span>{t.modes[permissions.mode]}</span>
        {shownBranch && <span>{shownBranch}</span>}
        {isCurrent && state.commit && <code>{state.commit.slice(0, 8)}</code>}
        <LastSync repo={repo} />
      </div>
    </div>
  );
}

export function Repos({ config }: { config: Config }) {
  const syncs = useSyncs();
  const { repos, sync } = syncs;
  // A dialog that was left by way of the address opens again.
  const [editing, setEditing] = useState(() =>
    [...config.repos, undefined].map((old) => ({ old })).find(({ old }) => hasDraft(draftKey(old))),
  );
  const [removing, setRemoving] = useState('');
  const names = repos.data?.map(({ name }) => name) ?? [];

  function saved(name: string) {
    repos.reload();
    if (!editing?.old) sync([name]).catch(toast.error);
  }

  function row(repo: RepoStatus) {
    const { name } = repo;
    return (
      <li key={name} class="repo">
        <RepoFacts repo={repo} />
        <div class="row">
          <SyncButton repo={repo} syncs={syncs} />
          <Button small icon={Pencil} label={t.editRepo(name)} onClick={() => setEditing({ old: repo })} />
          <Button small icon={Trash2} label={t.removeRepo(name)} onClick={() => setRemoving(name)} />
        </div>
        <SyncNotice repo={repo} />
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
      <Button variant="primary" icon={Plus} onClick={() => setEditing({ old: undefined })}>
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
