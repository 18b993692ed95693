import { caller } from '../lib/caller';
import { linesOf, useRepoNames } from '../lib/lists';
import { param } from '../lib/router';
import type { Entry } from '../lib/schema';
import { common, Form, TextField, useFields } from '../ui';
import { t } from './strings';

export type EntryChanges = Partial<
  Pick<Entry, 'repo' | 'problem' | 'rootCause' | 'fix' | 'repro' | 'evidence' | 'tags'>
>;

interface EntryFormProps {
  entry?: Entry;
  /** `changesTo` gives what to send, given the entry as it is now, if there is one. */
  onSave: (changesTo: (present?: Entry) => EntryChanges) => Promise<unknown>;
  onCancel: () => void;
}

export const draftKey = (id = '') => `entry ${id}`;

const tagsText = (tags: string[]) =>
  tags.map((tag) => (/[,，、\n]|^"/.test(tag) ? JSON.stringify(tag) : tag)).join(', ');

/** A tag in double quotes may hold a comma. */
function tagsIn(text: string): string[] {
  const found = text.match(/\s*"(?:[^"\\]|\\.)*"\s*(?=[,，、]|$)|[^,，、]+/g) ?? [];
  return found.map((tag) => {
    try {
      return tag.trim().startsWith('"') ? JSON.parse(tag) : tag;
    } catch {
      return tag;
    }
  });
}

const valuesOf = (entry?: Entry) => ({
  repo: entry?.repo ?? '',
  problem: entry?.problem ?? '',
  rootCause: entry?.rootCause ?? '',
  fix: entry?.fix ?? '',
  repro: entry?.repro ?? '',
  evidence: entry?.evidence.join('\n') ?? '',
  tags: tagsText(entry?.tags ?? []),
});

export function EntryForm({ entry, onSave, onCancel }: EntryFormProps) {
  const configured = useRepoNames();
  const own = caller.value?.repos;
  const usual = param('repo') || (own?.length === 1 ? own[0]! : '');
  const fields = useFields(draftKey(entry?.id), { ...valuesOf(entry), repo: entry?.repo ?? usual });
  const { bind } = fields;

  function changesTo(present?: Entry): EntryChanges {
    const { evidence, tags, ...texts } = present ? fields.changesTo(valuesOf(present)) : fields.values;
    return {
      ...texts,
      evidence: evidence === undefined ? undefined : linesOf(evidence),
      tags: tags === undefined ? undefined : tagsIn(tags),
    };
  }

  return (
    <Form fields={fields} submit={common.save} onSubmit={() => onSave(changesTo)} onCancel={onCancel}>
      <TextField required autofocus rows={2} label={t.problem} {...bind('problem')} />
      <TextField rows={3} label={t.rootCause} {...bind('rootCause')} />
      <TextField rows={3} label={t.fix} {...bind('fix')} />
      <TextField mono rows={2} label={t.evidence} hint={t.evidenceHint} {...bind('evidence')} />
      <TextField mono rows={1} label={t.repro} {...bind('repro')} />
      <div class="field-row">
        <TextField required label={common.repository} suggestions={own ?? configured} {...bind('repo')} />
        <TextField label={t.tags} hint={t.tagsHint} {...bind('tags')} />
      </div>
    </Form>
  );
}
