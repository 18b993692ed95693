import { Plus } from 'lucide-preact';
import { api, ApiError } from '../lib/api';
import { roleNames, ROLES } from '../lib/caller';
import { linesOf, useList, useRepoNames } from '../lib/lists';
import type { CreatedToken, NewTokenInput, Role } from '../lib/schema';
import { Button, Checkbox, Choice, common, Dialog, FieldError, Form, TextField, useFields } from '../ui';
import { t } from './strings';

export const DRAFT_KEY = 'named token';

const BLANK = { name: '', role: 'contribute' as Role, isForAll: true, repos: '' };
const NAMES_OFFERED = 12;

/** The names that the service knows and that are not chosen yet. */
function KnownRepos({ chosen, onAdd }: { chosen: string[]; onAdd: (name: string) => void }) {
  const configured = useRepoNames();
  const pushed = useList<string>('/api/runs/repos').data ?? [];
  const names = new Map([...pushed, ...configured].map((name) => [name.toLowerCase(), name]));
  for (const name of chosen) names.delete(name.toLowerCase());
  if (names.size === 0) return null;
  return (
    <div class="row known-repos">
      {[...names.values()].slice(0, NAMES_OFFERED).map((name) => (
        <Button key={name} small icon={Plus} label={t.addToRepos(name)} onClick={() => onAdd(name)}>
          <span class="truncate">{name}</span>
        </Button>
      ))}
    </div>
  );
}

export function NamedTokenDialog({ onAdded, onClose }: { onAdded: (made: CreatedToken) => void; onClose: () => void }) {
  const fields = useFields(DRAFT_KEY, BLANK);
  const { values, bind, change } = fields;
  const repos = linesOf(values.repos);

  async function add() {
    const asked: NewTokenInput = { name: values.name, role: values.role, repos: values.isForAll ? null : repos };
    const made = await api.post<CreatedToken>('/api/tokens', asked).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === 409 ? new FieldError({ name: t.nameTaken }) : error;
    });
    onAdded(made);
    onClose();
  }

  return (
    <Dialog title={t.addToken} onClose={onClose}>
      <Form fields={fields} submit={t.createToken} onSubmit={add} onCancel={onClose}>
        <TextField required autofocus label={t.name} hint={t.tokenNameHint} placeholder="ci" {...bind('name')} />
        <Choice
          label={t.role}
          options={ROLES.map((value) => ({ value, label: roleNames[value], hint: t.roles[value] }))}
          {...bind('role')}
        />
        <Checkbox label={common.allRepositories} {...bind('isForAll')} />
        {!values.isForAll && (
          <div class="stack tight">
            <TextField required mono rows={2} label={t.tabs.repos} hint={t.tokenReposHint} {...bind('repos')} />
            <KnownRepos chosen={repos} onAdd={(name) => change({ repos: [...repos, name].join('\n') })} />
          </div>
        )}
      </Form>
    </Dialog>
  );
}
