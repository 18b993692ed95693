// Imports a file, and asks what the file leaves open.

import { useState } from 'preact/hooks';
import { api, ApiError } from '../lib/api';
import { whyNot } from '../lib/caller';
import { useRepoNames } from '../lib/lists';
import { param } from '../lib/router';
import type { Imported } from '../lib/schema';
import { common, Confirm, Dialog, FileButton, Form, TextField, toast } from '../ui';
import { t } from './strings';

/** As the service has it. */
const LARGEST_BATCH = 10_000;

const lacksRepo = (error: unknown) => error instanceof ApiError && error.message.includes(': repo: it names none');

function RepoDialog({ onChoose, onClose }: { onChoose: (repo: string) => Promise<unknown>; onClose: () => void }) {
  const names = useRepoNames();
  const [repo, setRepo] = useState(param('repo'));
  return (
    <Dialog size="small" title={t.import} onClose={onClose}>
      <Form submit={t.import} onSubmit={() => onChoose(repo).then(onClose)} onCancel={onClose}>
        <p>{t.whichRepo}</p>
        <TextField
          required
          autofocus
          name="repo"
          label={common.repository}
          suggestions={names}
          value={repo}
          onChange={setRepo}
        />
      </Form>
    </Dialog>
  );
}

export function ImportButton({ onChange }: { onChange: () => void }) {
  const [homeless, setHomeless] = useState<File>();
  const [deleted, setDeleted] = useState<string[]>([]);

  async function importFile(file: File, repo?: string) {
    const { added, updated, kept, deletedHere = [] } = await api.post<Imported>('/api/kb/import', file, { repo });
    if (added + updated + kept === 0) throw new Error(t.noEntries);
    if (added + updated + kept > deletedHere.length) toast.ok(t.imported(added, updated, kept - deletedHere.length));
    setDeleted(deletedHere);
    onChange();
  }

  const choose = (file: File) =>
    importFile(file).catch((error: unknown) => (lacksRepo(error) ? setHomeless(file) : toast.error(error)));

  async function restore() {
    for (let start = 0; start < deleted.length; start += LARGEST_BATCH)
      await api.post('/api/kb/batch', { ids: deleted.slice(start, start + LARGEST_BATCH), action: 'restore' });
    toast.ok(t.done.restore(deleted.length));
    onChange();
  }

  return (
    <>
      <FileButton denial={whyNot('administer all')} onChoose={choose}>
        {t.import}
      </FileButton>
      {homeless && (
        <RepoDialog onChoose={(repo) => importFile(homeless, repo)} onClose={() => setHomeless(undefined)} />
      )}
      {deleted.length > 0 && !homeless && (
        <Confirm
          title={t.restoreTitle}
          action={t.restore}
          variant="primary"
          onConfirm={restore}
          onClose={() => setDeleted([])}
        >
          {t.restoreWhy(deleted.length)}
        </Confirm>
      )}
    </>
  );
}
