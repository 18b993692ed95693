// Turns dropped or chosen files into a run.

import { signal } from '@preact/signals';
import { FileUp } from 'lucide-preact';
import { useEffect, useState } from 'preact/hooks';
import { api } from '../lib/api';
import { caller, whyNot } from '../lib/caller';
import { useRepoNames } from '../lib/lists';
import { navigate, param, route } from '../lib/router';
import { status } from '../lib/status';
import { common, Dialog, FileButton, Form, Select, Spinner, toast } from '../ui';
import { runHref } from './run';
import { t } from './strings';

/** As the service has it. A browser reports a refused upload only as a broken connection. */
const MOST_BYTES = 2 ** 30;

const digesting = signal<File[]>([]);
/** They wait until their repository is chosen. */
const homeless = signal<File[]>([]);

/** A token for some repositories digests only for a configured one of those, which the status counts. */
const choicesOfRepo = () => (caller.value?.repos ? status.value!.repos : 1);

export const whyNoDigest = () => whyNot('contribute') ?? (choicesOfRepo() === 0 ? t.noOwnRepo : undefined);

function take(files: File[]) {
  if (!files.length || digesting.value.length) return;
  const denial = whyNoDigest();
  if (denial) toast.error(denial);
  else if (files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) toast.error(t.tooLarge);
  else if (choicesOfRepo() > 1) homeless.value = files;
  else void digest(files);
}

async function digest(files: File[], repo?: string) {
  const form = new FormData();
  for (const file of files) form.append('files', file);
  digesting.value = files;
  try {
    const { run_id: id } = await api.post<{ run_id: string }>('/api/runs/digest', form, { repo });
    if (route.value.segments[0] === 'runs') navigate(runHref(id));
    else toast.ok(t.digested, { label: t.openRun, run: async () => navigate(runHref(id)) });
  } catch (error) {
    toast.error(error);
  } finally {
    digesting.value = [];
  }
}

export function DigestButton({ variant }: { variant?: 'primary' }) {
  return (
    <FileButton
      multiple
      variant={variant}
      denial={whyNoDigest()}
      busy={digesting.value.length > 0}
      onChoose={(...files) => take(files)}
    >
      {t.digestFiles}
    </FileButton>
  );
}

export function RepoQuestion() {
  return homeless.value.length > 0 ? <RepoDialog /> : null;
}

function RepoDialog() {
  const names = useRepoNames();
  const [chosen, setChosen] = useState(param('repo'));
  const repo = names.find((name) => name === chosen) ?? names[0] ?? '';
  const close = () => (homeless.value = []);

  async function start() {
    void digest(homeless.value, repo);
    close();
  }

  return (
    <Dialog size="small" title={t.digestFiles} onClose={close}>
      <Form submit={t.digestFiles} onSubmit={start} onCancel={close}>
        <p>{t.whichRepo}</p>
        <Select
          label={common.repository}
          options={names.map((name) => ({ value: name, label: name }))}
          value={repo}
          onChange={setChosen}
        />
      </Form>
    </Dialog>
  );
}

/** Makes the whole window take files. */
export function DropOverlay() {
  const [isOver, setOver] = useState(false);

  useEffect(() => {
    let depth = 0;
    function follow(event: DragEvent) {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      depth =
        event.type === 'drop' ? 0 : depth + Number(event.type === 'dragenter') - Number(event.type === 'dragleave');
      setOver(depth > 0);
      if (event.type !== 'drop') return;
      const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
      if (hasFolder) toast.error(t.noFolders);
      else take([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const name of ['dragenter', 'dragover', 'dragleave', 'drop'] as const)
      addEventListener(name, follow, listening);
    return () => listening.abort();
  }, []);

  const [first] = digesting.value;
  return (
    <div role="status">
      {(first || (isOver && !whyNoDigest())) && (
        <div class="drop-overlay">
          <div>
            {first ? <Spinner /> : <FileUp />}
            <strong class="clamp">{first ? t.digesting(first.name, digesting.value.length - 1) : t.dropHere}</strong>
            <span class="muted">{t.dropKinds}</span>
          </div>
        </div>
      )}
    </div>
  );
}
