import { api, type List } from './api';
import { useLoad } from './load';
import type { RepoStatus } from './schema';

/** For the lists that come whole, with no pages. */
export const useList = <T>(path: string) =>
  useLoad(async (signal) => (await api.get<List<T>>(path, {}, signal)).items, [path]);

export const useRepos = () => useList<RepoStatus>('/api/repos');

/** The lines of a text area that are not blank. */
export const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
