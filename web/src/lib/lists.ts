import { api, type List } from './api';
import { useLoad } from './load';
import type { RepoStatus } from './schema';

/** For the lists that come whole, with no pages. A new `version` loads it again. */
export const useList = <T>(path: string, version?: unknown, refreshMs?: (items: T[]) => number) =>
  useLoad(async (signal) => (await api.get<List<T>>(path, {}, signal)).items, [path, version], refreshMs);

export const useRepos = (refreshMs?: (repos: RepoStatus[]) => number) => useList('/api/repos', undefined, refreshMs);

/** Empty until they are loaded. */
export const useRepoNames = () => useRepos().data?.map(({ name }) => name) ?? [];

/** Whether the text has each of a search's words, and each phrase in double quotes whole, in any letter case. */
export const hasAll = (text: string, search: string) =>
  search
    .toLowerCase()
    .split(/["“”]/)
    .flatMap((part, index) => (index % 2 ? part.trim() : part.split(/\s+/)))
    .every((word) => text.toLowerCase().includes(word));

/** The lines of a text area that are not blank. */
export const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
