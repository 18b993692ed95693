// Who is signed in, and what their token may do. The service decides; this only keeps the pages from offering what it
// would refuse.

import { computed, signal } from '@preact/signals';
import { api, changeToken, token } from './api';
import { strings } from './i18n';
import type { Caller, Role } from './schema';

/** Each may do all that those before it may. */
export const ROLES: Role[] = ['read', 'contribute', 'administer'];

export const roleNames = strings<Record<Role, string>>(
  { read: 'Read', contribute: 'Contribute', administer: 'Administer' },
  { read: '只读', contribute: '贡献', administer: '管理' },
);

const t = strings(
  {
    needsRole: (own: Role, needed: string) => `Your token may only ${own}. This needs one that may ${needed}.`,
    role: (role: Role, isForAll: boolean) => `${role}${isForAll ? ' all repositories' : ''}`,
    needsRepo: (own: string[], needed?: string) =>
      `Your token is only for ${own.join(', ')}. This needs one for ${needed ?? 'all repositories'}.`,
  },
  {
    needsRole: (own, needed) => `你的令牌只有“${roleNames[own]}”权限，这里需要${needed}权限。`,
    role: (role, isForAll) => `${isForAll ? '全部仓库的' : ''}“${roleNames[role]}”`,
    needsRepo: (own, needed) => `你的令牌仅适用于 ${own.join('、')}，这里需要适用于“${needed ?? '全部仓库'}”的令牌。`,
  },
);

/** A role; with `all`, for all repositories. */
export type Need = Role | `${Role} all`;

/** The name of whoever has `server.authToken`, or needs no token. */
const ADMINISTRATOR = 'administrator';

/** By token, as its name, role and repositories never change. */
const callers = signal(new Map<string, Caller>());
const remember = (bearer: string, who: Caller) => (callers.value = new Map(callers.peek()).set(bearer, who));

/** Known before any page is shown. */
export const caller = computed(() => callers.value.get(token.value));

export async function loadCaller() {
  const bearer = token.peek();
  if (!caller.peek()) remember(bearer, await api.get<Caller>('/api/caller'));
}

export const hasNamedToken = () => caller.value?.name !== ADMINISTRATOR;

/** Makes a call that may replace `server.authToken`. A browser that uses that token goes on with the new one. */
export function changeAuthToken<T>(call: () => Promise<T>, newToken: (answer: T) => string | null | undefined) {
  if (hasNamedToken()) return call();
  const who = caller.value!;
  return changeToken(call, (answer) => {
    const bearer = newToken(answer);
    if (bearer) remember(bearer, who);
    return bearer;
  });
}

/** Nothing if the token will do. */
export function whyNot(need: Need | undefined): string | undefined {
  if (!need || !caller.value) return undefined;
  const { role, repos } = caller.value;
  const [needed, all] = need.split(' ') as [Role, string?];
  if (ROLES.indexOf(role) < ROLES.indexOf(needed)) return t.needsRole(role, t.role(needed, Boolean(all)));
  return all && repos ? t.needsRepo(repos) : undefined;
}

export const may = (need: Need | undefined) => !whyNot(need);

/** Nothing if the token is for this repository. */
export function whyNotIn(repo: string): string | undefined {
  const own = caller.value?.repos;
  const isOwn = (name: string) => name.toLowerCase() === repo.trim().toLowerCase();
  return repo && own && !own.some(isOwn) ? t.needsRepo(own, repo) : undefined;
}
