// Keeps the parts of a long list that are in view, and a few more.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { List } from '../../lib/api';
import { useLoad } from '../../lib/load';
import type { Params } from '../../lib/router';
import { useRun } from '../run';

const WINDOW_SIZE = 200;
const WINDOWS_KEPT = 12;
/** Dragging the scroll bar passes many windows that nobody will see. */
const SETTLE_MS = 40;

export interface Source<L> {
  /** Differs when the list does. */
  key: string;
  /** The item that it was opened at. */
  around: string | number | undefined;
  first: L;
  load: (params: Params, signal: AbortSignal) => Promise<L>;
}

/** A list of the run's, opened at the item that is chosen. */
export function useSource<L extends List<unknown>>(part: string, params: Params, around: string | number | undefined) {
  const { get } = useRun();
  const key = JSON.stringify([part, params]);
  const load = (place: Params, signal: AbortSignal) =>
    get<L>(part, { ...params, ...place, limit: WINDOW_SIZE }, signal);
  return useLoad<Source<L>>(async (signal) => ({ key, around, load, first: await load({ around }, signal) }), [key]);
}

/** `around` is the id of the row that stands for the item that was asked for, where a row may stand for several. */
export type Window<T> = List<T> & { around?: string | null };

export function useWindows<T>({ first, around, load }: Source<Window<T>>, from: number, to: number) {
  const windows = useRef(new Map([[first.offset, first.items]])).current;
  const rowIds = useRef(new Map([[String(around), first.around]])).current;
  const [, redraw] = useState({});
  const [error, setError] = useState<unknown>();
  const offsetOf = (index: number) => index - (index % WINDOW_SIZE);
  const wanted = [...new Set([from, to].map(offsetOf))];

  async function fetch(place: Params, signal: AbortSignal) {
    try {
      const { offset, items, around: rowId } = await load(place, signal);
      rowIds.set(String(place.around), rowId);
      windows.delete(offset);
      windows.set(offset, items);
      const spare = [...windows.keys()].find((old) => !wanted.includes(old));
      if (windows.size > WINDOWS_KEPT && spare !== undefined) windows.delete(spare);
      redraw({});
    } catch (failure) {
      if (!signal.aborted) setError(failure);
    }
  }

  useEffect(() => {
    const controller = new AbortController();
    const missing = wanted.filter((offset) => !windows.has(offset) && !error);
    const timer = setTimeout(() => missing.forEach((offset) => void fetch({ offset }, controller.signal)), SETTLE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [wanted.join(), error]);

  function indexOf(matches: (item: T) => boolean) {
    for (const [offset, items] of windows) {
      const index = items.findIndex(matches);
      if (index >= 0) return offset + index;
    }
    return undefined;
  }

  const at = (index: number) => windows.get(offsetOf(index))?.[index % WINDOW_SIZE];
  return { at, indexOf, rowIdOf: (id: string) => rowIds.get(id) ?? id, fetch, error, retry: () => setError(undefined) };
}
