import { linesOf } from '../lib/lists';
import type { Repo } from '../lib/schema';
import { Checkbox, Select, TextField, type Fields } from '../ui';
import { t } from './strings';

export function repoValues(repo?: Repo) {
  const { auth, permissions } = repo ?? {};
  return {
    url: repo?.url ?? '',
    name: repo?.name ?? '',
    branch: repo?.branch ?? '',
    signIn: (auth?.token || auth?.tokenEnv ? 'token' : auth?.sshKey ? 'ssh' : 'none') as keyof typeof t.signIns,
    sshKey: auth?.sshKey ?? '',
    /** A new one. The saved one is not shown even as dots, which could be typed onto. */
    token: '',
    tokenEnv: auth?.tokenEnv ?? '',
    mode: permissions?.mode ?? 'read-only',
    network: permissions?.network ?? 'deny',
    hosts: permissions?.hosts?.join('\n') ?? '',
    hasOwnList: Boolean(permissions?.bash.allow),
    allow: permissions?.bash.allow?.join('\n') ?? '',
    deny: permissions?.bash.deny.join('\n') ?? '',
  };
}

export type RepoValues = ReturnType<typeof repoValues>;

const given = (text: string) => text.trim() || null;

/** A space at the end of a pattern is part of it. */
const patternsOf = (text: string) => text.split('\n').filter((line) => line.trim());

function authOf({ signIn, sshKey, token, tokenEnv }: RepoValues, old: Repo['auth']): Repo['auth'] {
  // A saved token would go before a variable that is named now.
  const kept = given(tokenEnv) && given(tokenEnv) !== old?.tokenEnv ? null : old?.token;
  return {
    none: null,
    ssh: { type: 'ssh', sshKey: given(sshKey) },
    token: { type: 'token', token: given(token) ?? kept, tokenEnv: given(tokenEnv), username: old?.username },
  }[signIn];
}

/** The repository with the changes of its form. The form does not show all that it holds, and the rest stays. */
export function withChanges(changes: Partial<RepoValues>, old?: Repo): Repo {
  const values = { ...repoValues(old), ...changes };
  const has = (...names: (keyof RepoValues)[]) => names.some((name) => name in changes);
  const { mode, network } = values;
  const bash = { deny: [], ...old?.permissions.bash };
  const repo: Repo = { ...old, name: values.name.trim(), permissions: { ...old?.permissions, mode, network, bash } };
  if (has('url')) repo.url = given(values.url);
  if (has('branch')) repo.branch = given(values.branch);
  if (has('signIn', 'sshKey', 'token', 'tokenEnv')) repo.auth = authOf(values, old?.auth);
  if (has('hosts')) repo.permissions.hosts = linesOf(values.hosts);
  if (has('deny')) repo.permissions.bash.deny = patternsOf(values.deny);
  if (has('hasOwnList', 'allow')) repo.permissions.bash.allow = values.hasOwnList ? patternsOf(values.allow) : null;
  return repo;
}

const nameIn = (url: string) => /([^/:]+?)(\.git)?\/*$/.exec(url.trim())?.[1] ?? '';

const optionsOf = <T extends string>(labels: Record<T, string>) =>
  (Object.keys(labels) as T[]).map((value) => ({ value, label: labels[value] }));

export function RepoFields({ fields: { values, bind, change }, old }: { fields: Fields<RepoValues>; old?: Repo }) {
  const followsUrl = !old && values.name === nameIn(values.url);
  return (
    <>
      <TextField
        required={!old?.workdir}
        autofocus
        label={t.url}
        placeholder="git@example.com:team/billing.git"
        {...bind('url')}
        onChange={(url) => change({ url, name: followsUrl ? nameIn(url) : values.name })}
      />
      <div class="field-row">
        {!old && <TextField required label={t.name} {...bind('name')} />}
        <TextField optional label={t.branch} placeholder={t.defaultBranch} {...bind('branch')} />
      </div>
      <Select label={t.signIn} options={optionsOf(t.signIns)} {...bind('signIn')} />
      {values.signIn === 'ssh' && (
        <TextField required label={t.sshKey} placeholder="~/.ssh/id_ed25519" {...bind('sshKey')} />
      )}
      {values.signIn === 'token' && (
        <div class="field-row">
          <TextField
            secret
            required={!values.tokenEnv && repoValues(old).signIn !== 'token'}
            placeholder={old?.auth?.token ? t.tokenKept : undefined}
            label={t.gitToken}
            {...bind('token')}
          />
          <TextField label={t.tokenEnv} placeholder="GIT_TOKEN" {...bind('tokenEnv')} />
        </div>
      )}
      <fieldset class="permissions stack">
        <legend>{t.permissions}</legend>
        <div class="field-row">
          <Select label={t.mode} options={optionsOf(t.modes)} {...bind('mode')} />
          <Select label={t.network} options={optionsOf(t.networks)} {...bind('network')} />
        </div>
        {(values.network === 'allow-known' || values.hosts) && (
          <TextField optional mono rows={2} label={t.hosts} hint={t.hostsHint} {...bind('hosts')} />
        )}
        <Checkbox label={t.ownList} {...bind('hasOwnList')} />
        {values.hasOwnList && (
          <TextField
            mono
            rows={2}
            label={t.allow}
            hint={t.allowHint}
            placeholder={String.raw`^(git|npm|pytest)\b`}
            {...bind('allow')}
          />
        )}
        <TextField optional mono rows={1} label={t.deny} hint={t.denyHint} {...bind('deny')} />
      </fieldset>
    </>
  );
}
