import { linesOf, useRepos } from '../lib/lists';
import { param } from '../lib/router';
import type { Entry } from '../lib/schema';
import { common, Form, TextField, useFields } from '../ui';
import { t } from './strings';

export type Draft = Pick<Entry, 'repo' | 'problem' | 'rootCause' | 'fix' | 'repro' | 'evidence' | 'tags'>;

interface EntryFormProps {
  entry?: Entry;
  onSave: (draft: Draft) => Promise<unknown>;
  onCancel: () => void;
}

export function EntryForm({ entry, onSave, onCancel }: EntryFormProps) {
  const repos = useRepos().data?.map(({ name }) => name) ?? [];
  const { values, bind } = useFields({
    repo: entry?.repo ?? param('repo'),
    problem: entry?.problem ?? '',
    rootCause: entry?.rootCause ?? '',
    fix: entry?.fix ?? '',
    repro: entry?.repro ?? '',
    evidence: entry?.evidence.join('\n') ?? '',
    tags: entry?.tags.join(', ') ?? '',
  });
  const save = () =>
    onSave({ ...values, evidence: linesOf(values.evidence), tags: linesOf(values.tags.replace(/[,，、]/g, '\n')) });

  return (
    <Form submit={common.save} onSubmit={save} onCancel={onCancel}>
      <TextField required autofocus rows={2} label={t.problem} {...bind('problem')} />
      <TextField rows={3} label={t.rootCause} {...bind('rootCause')} />
      <TextField rows={3} label={t.fix} {...bind('fix')} />
      <TextField mono rows={2} label={t.evidence} hint={t.evidenceHint} {...bind('evidence')} />
      <TextField mono rows={1} label={t.repro} {...bind('repro')} />
      <div class="field-row">
        <TextField required label={common.repository} suggestions={repos} {...bind('repo')} />
        <TextField label={t.tags} hint={t.tagsHint} {...bind('tags')} />
      </div>
    </Form>
  );
}
