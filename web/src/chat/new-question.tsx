import { Activity, FolderGit2, Paperclip, RefreshCw, X } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { SessionList } from '../conversation/session-list';
import { ask } from '../conversation/stream';
import { api, path, type List } from '../lib/api';
import { may } from '../lib/caller';
import { useLoad } from '../lib/load';
import { href, navigate, param, setParams } from '../lib/router';
import type { RepoStatus, Session } from '../lib/schema';
import { status } from '../lib/status';
import { stored } from '../lib/stored';
import { onScreen } from '../lib/wording';
import { useSyncs } from '../settings/sync';
import { Button, Card, common, Empty, LinkButton, Loaded, Notice, Page, Select, TextField, useFields } from '../ui';
import { Composer } from './composer';
import { t } from './strings';

const lastRepo = stored<string>('repo', '');

export function NewQuestion() {
  const { repos, sync } = useSyncs();
  const recent = useLoad((signal) => api.get<List<Session>>('/api/sessions', { limit: 5 }, signal), []).data?.items;
  const addRepo = (
    <LinkButton variant="primary" needs="administer all" href={href('/settings/repos')}>
      {t.addRepo}
    </LinkButton>
  );
  return (
    <Page width="narrow" title={t.title} subtitle={t.subtitle}>
      <Loaded of={repos}>
        {(all) =>
          all.length > 0 ? (
            <QuestionForm repos={all} onSync={(name) => sync([name])} />
          ) : (
            <Card flush>
              <Empty icon={FolderGit2} title={t.noRepos} action={addRepo}>
                {t.noReposWhy}
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {repos.data && recent && recent.length > 0 && (
        <div class="chat-recent">
          <Card flush title={t.recent} actions={<a href={href('/sessions')}>{t.all}</a>}>
            <SessionList sessions={recent} />
          </Card>
        </div>
      )}
    </Page>
  );
}

type OnSync = (name: string) => Promise<unknown>;

/** A token that may not open the settings syncs here. */
function NotSynced({ repo: { name, state, isSyncing }, onSync }: { repo: RepoStatus; onSync: OnSync }) {
  const action = may('administer all') ? (
    <LinkButton small href={href('/settings/repos')}>
      {t.sync}
    </LinkButton>
  ) : (
    <Button small icon={RefreshCw} busy={isSyncing} onClick={() => onSync(name)}>
      {t.syncNow}
    </Button>
  );
  const failure = !isSyncing && state.lastSync?.error;
  return (
    <Notice tone="warn" action={action}>
      {state.synced ? t.outdated : t.notSynced}
      {failure && <p class="muted small">{onScreen(failure)}</p>}
    </Notice>
  );
}

function QuestionForm({ repos, onSync }: { repos: RepoStatus[]; onSync: OnSync }) {
  const { values, bind, isChanged, discard } = useFields('attachments', { log: '', command: '' });
  const [isUnfolded, setUnfolded] = useState(isChanged);
  const attached = Object.values(values).filter((text) => text.trim()).length;
  const named = (name: string) => repos.find((repo) => repo.name.toLowerCase() === name.toLowerCase());
  const repo = named(param('repo')) ?? named(lastRepo.value) ?? repos[0]!;
  const runId = param('run');

  async function send(question: string) {
    const more = { log: values.log || undefined, command: values.command.trim() || undefined };
    const id = await ask({ repo: repo.name, question, runId: runId || undefined, ...more });
    discard();
    lastRepo.value = repo.name;
    navigate(href(path`/chat/${id}`));
  }

  const fields = isUnfolded && (
    <>
      <TextField optional mono rows={4} label={t.log} hint={t.logHint} {...bind('log')} />
      <TextField optional mono label={t.command} hint={t.commandHint} placeholder="npm test" {...bind('command')} />
    </>
  );
  return (
    <>
      {runId && (
        <div class="chat-run">
          <Activity />
          <a class="truncate" href={href(path`/runs/${runId}`)}>
            {t.aboutRun} <code>{runId.slice(0, 8)}</code>
          </a>
          <Button small variant="ghost" icon={X} label={t.dropRun} onClick={() => setParams({ run: null })} />
        </div>
      )}
      <Composer
        draftKey="question"
        label={t.question}
        placeholder={t.questionHint}
        action={t.ask}
        rows={4}
        initial={runId && t.runQuestion}
        fields={fields}
        onSend={send}
      >
        <Select
          hideLabel
          label={common.repository}
          options={repos.map(({ name }) => ({ value: name, label: name }))}
          value={repo.name}
          onChange={(name) => setParams({ repo: (lastRepo.value = name) })}
        />
        <Button variant="ghost" icon={Paperclip} aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          {attached > 0 ? t.attached(attached) : t.attach}
        </Button>
        <span class="grow" />
      </Composer>
      {param('repo') && !named(param('repo')) && <Notice tone="warn">{t.otherRepo(param('repo'), repo.name)}</Notice>}
      {(!repo.state.synced || repo.state.isOutdated) && <NotSynced repo={repo} onSync={onSync} />}
      {status.value?.model.hasKey === false && (
        <Notice
          tone="warn"
          action={
            <LinkButton small needs="administer all" href={href('/settings')}>
              {t.addKey}
            </LinkButton>
          }
        >
          {t.noKey}
        </Notice>
      )}
    </>
  );
}
