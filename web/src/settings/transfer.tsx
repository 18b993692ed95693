// Export of the settings, and their import after a preview.

import { Download } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, download, ifUnchanged, request } from '../lib/api';
import { changeAuthToken } from '../lib/caller';
import { href } from '../lib/router';
import type { Config, ConfigSaved, Setting, SettingChange } from '../lib/schema';
import { Badge, Button, Card, Dialog, FileButton, Form, LinkButton, Notice } from '../ui';
import { announce } from './config';
import { t } from './strings';

const IMPORT = '/api/config/import';

interface Preview {
  file: File;
  outcome: ConfigSaved;
  /** They hold the import to the config that it was previewed against. */
  headers: Record<string, string>;
}

async function exportConfig() {
  const config = await api.get<Config>('/api/config/export');
  download('config.json', new Blob([JSON.stringify(config, null, 2)], { type: 'application/json' }));
}

// The file goes as it is, since it may have comments.
async function previewOf(file: File): Promise<Preview> {
  const response = await request('POST', IMPORT, { body: file, params: { dryRun: true } });
  return { file, outcome: await response.json(), headers: ifUnchanged(response) };
}

/** As its form labels it; one that has no form keeps its path. */
function nameOf({ repo, field }: Setting) {
  const labels: Record<string, string> = {
    'model.provider': t.provider,
    'model.id': t.model,
    'model.baseUrl': t.baseUrl,
    'knowledge.autoExtract': t.autoExtract,
    'knowledge.reviewRequired': t.reviewRequired,
    'knowledge.retrieval.topK': t.topK,
    'knowledge.retrieval.minScore': t.minScore,
    'knowledge.retrieval.embedder': t.embedder,
    'server.host': t.host,
    'server.port': t.port,
    'server.authToken': t.token,
    'server.webhookSecret': t.webhookSecret,
    ...Object.fromEntries(Object.entries(t.limit).map(([name, label]) => [`agent.${name}`, label])),
    url: t.url,
    branch: t.branch,
    'auth.type': t.signIn,
    'auth.token': t.gitToken,
    'auth.tokenEnv': t.tokenVariable,
    'auth.sshKey': t.sshKey,
    'permissions.mode': t.mode,
    'permissions.network': t.network,
    'permissions.hosts': t.hosts,
    'permissions.bash.allow': t.allow,
    'permissions.bash.deny': t.deny,
  };
  return [repo && t.repoNamed(repo), labels[field] ?? field].filter(Boolean).join(' · ');
}

function Change({ change }: { change: SettingChange }) {
  const { from, to } = change;
  const [tone, kind] =
    to === null
      ? (['danger', 'removed'] as const)
      : from === null
        ? (['ok', 'added'] as const)
        : (['warn', 'changed'] as const);
  return (
    <li>
      <Badge tone={tone}>{t.change[kind]}</Badge>
      <div>
        <strong>{nameOf(change)}</strong>
        <code class="muted prewrap">{[from, to].filter((value) => value !== null).join(' → ')}</code>
      </div>
    </li>
  );
}

/** What is left to do after an import. */
function Cautions({ outcome: { missingSecrets, warnings }, hasLink }: { outcome: ConfigSaved; hasLink?: boolean }) {
  const toRepos = hasLink && missingSecrets.some(({ repo }) => repo) && (
    <LinkButton small href={href('/settings/repos')}>
      {t.tabs.repos}
    </LinkButton>
  );
  return (
    <>
      {missingSecrets.length > 0 && (
        <Notice tone="warn" action={toRepos}>
          {t.giveAgain}
          {missingSecrets.map(nameOf).map((name) => (
            <strong key={name}>{`\n${name}`}</strong>
          ))}
        </Notice>
      )}
      {warnings.length > 0 && <Notice tone="warn">{t.mind(warnings.join('; '))}</Notice>}
    </>
  );
}

export function Transfer() {
  const [preview, setPreview] = useState<Preview>();
  const [imported, setImported] = useState<ConfigSaved>();
  const close = () => setPreview(undefined);

  async function confirm({ file, headers }: Preview) {
    try {
      const saved = await changeAuthToken(
        async (): Promise<ConfigSaved> => (await request('POST', IMPORT, { body: file, headers })).json(),
        ({ authToken }) => authToken,
      );
      announce(saved);
      setImported(saved);
      close();
    } catch (error) {
      // The settings may have changed, and with them what the import would do.
      setPreview(await previewOf(file));
      throw error;
    }
  }

  // What goes comes first.
  const changes = preview?.outcome.changes.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null)) ?? [];
  return (
    <Card title={t.move} description={t.moveWhy}>
      <div class="row">
        <Button icon={Download} onClick={exportConfig}>
          {t.export}
        </Button>
        <FileButton onChoose={async (file) => setPreview(await previewOf(file))}>{t.import}</FileButton>
      </div>
      {imported?.replacedFile && <Notice tone="ok">{t.oldFileKept(imported.replacedFile)}</Notice>}
      {imported && <Cautions hasLink outcome={imported} />}
      {preview && (
        <Dialog title={t.importTitle} onClose={close}>
          <Form submit={t.import} variant="danger" onSubmit={() => confirm(preview)} onCancel={close}>
            <p class="prewrap">
              {changes.length > 0 ? t.importWhy(preview.file.name) : t.importSame(preview.file.name)}
            </p>
            <Cautions outcome={preview.outcome} />
            {changes.length > 0 && (
              <ul class="setting-changes plain-list">
                {changes.map((change) => (
                  <Change key={`${change.repo} ${change.field}`} change={change} />
                ))}
              </ul>
            )}
          </Form>
        </Dialog>
      )}
    </Card>
  );
}
