// The run that the page shows: its data, and the links between its tabs.

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { api, path, type List } from '../lib/api';
import { useLoad } from '../lib/load';
import { href, param, route, type Params } from '../lib/router';
import type { RunClue, RunOverview, Snapshot } from '../lib/schema';

export const TABS = ['causes', 'tests', 'timeline', 'page', 'logs', 'summary'] as const;
export type Tab = (typeof TABS)[number];

/** The `test` parameter for the whole run. */
export const ALL_TESTS = 'all';
export const LARGEST_WINDOW = 500;

export const RunContext = createContext<RunOverview | null>(null);

export const hasTimeline = ({ events, logs }: RunOverview) => events > 0 || logs.some((log) => !log.isOutput);

export function useRun() {
  const overview = useContext(RunContext)!;
  const base = path`/api/runs/${overview.run.id}`;
  const get = <T>(part: string, params?: Params, signal?: AbortSignal) => api.get<T>(base + part, params, signal);
  return { ...overview, hasTimeline: hasTimeline(overview), base, get };
}

/** One item of the run's. The one before stays while it loads, but must not pass for it if it fails to. */
export function useItem<T>(part: string) {
  const { get } = useRun();
  const item = useLoad((signal) => get<T>(part, {}, signal), [part]);
  return item.error ? { ...item, data: undefined } : item;
}

export const runHref = (id: string, params?: Params) => href(path`/runs/${id}`, params);

export const tabHref = (tab: Tab, params?: Params) =>
  runHref(route.value.segments[1] ?? '', { tab: tab !== 'causes' && tab, ...params });

/** A parameter that must be one of a few words. */
export const oneOf = <T extends string>(name: string, words: readonly T[]) =>
  words.find((word) => word === param(name));

export const numberParam = (name: string) => (/^\d{1,9}$/.test(param(name)) ? Number(param(name)) : undefined);

/** The test in the address, or else the first that failed; undefined for the whole run. */
export function useChosenTest() {
  const { causes, run } = useRun();
  const asked = numberParam('test');
  if (asked !== undefined && asked < run.listedTests) return asked;
  return param('test') === ALL_TESTS ? undefined : causes[0]?.tests[0]?.number;
}

export function lineHref(id: string) {
  const [log, line] = id.split('-');
  return tabHref('logs', { log, line });
}

/** Where the whole of a piece of evidence is shown. */
export function entryHref({ id, kind, test }: RunClue['entry']) {
  if (id === null) return undefined;
  const isUntied = kind === 'output' || (kind === 'log' && test === null);
  return isUntied ? lineHref(id) : tabHref('timeline', { test: test ?? ALL_TESTS, entry: id });
}

export function useSnapshots(test: number | undefined) {
  const { get, snapshots } = useRun();
  async function load(signal: AbortSignal) {
    const all: Snapshot[] = [];
    for (let total = snapshots; all.length < total;) {
      const list = await get<List<Snapshot>>('/snapshots', { test, offset: all.length, limit: LARGEST_WINDOW }, signal);
      all.push(...list.items);
      total = list.total;
    }
    return all;
  }
  return useLoad(load, [test]);
}
