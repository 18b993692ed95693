// What was typed into a form and is not saved yet.
//
// Invariant (nothing is lost): a draft outlives its form, so it is still there after a visit to another page, and the
// browser asks before it unloads one. Drafts may hold keys and logs, so they are never written to storage.

import { signal } from '@preact/signals';
import { FieldError } from './problems';
import { common } from './strings';

interface Draft<T> {
  /** The saved values that the user saw when they began. */
  base: T;
  changes: Partial<T>;
}

type Values = Record<string, string | boolean>;

const drafts = signal(new Map<string, Draft<Values>>());

addEventListener('beforeunload', (event) => drafts.peek().size > 0 && event.preventDefault());

export const hasDraft = (key: string) => drafts.peek().has(key);

/** For forms that will not be shown again. Answers whether they had any. */
export function dropDrafts(keyStart: string): boolean {
  const before = drafts.peek();
  drafts.value = new Map([...before].filter(([key]) => !key.startsWith(keyStart)));
  return drafts.peek().size < before.size;
}

const namesIn = <T extends object>(values: T) => Object.keys(values) as (keyof T & string)[];

const differing = <T extends object>(typed: Partial<T>, base: T) =>
  Object.fromEntries(Object.entries(typed).filter(([name, value]) => value !== base[name as keyof T])) as Partial<T>;

/** A form's values: the saved ones, with the changes of its draft. `key` names the form among all of the workbench. */
export function useFields<T extends { [K in keyof T]: Values[string] }>(key: string, saved: T) {
  const draftIn = (all: Map<string, unknown>) => (all.get(key) as Draft<T> | undefined) ?? { base: saved, changes: {} };
  const { base, changes } = draftIn(drafts.value);
  const values: T = { ...base, ...changes };

  function keep(base: T, typed: Partial<T>) {
    const changes = differing(typed, base);
    const all = new Map(drafts.peek());
    if (namesIn(changes).length > 0) all.set(key, { base, changes } as Draft<Values>);
    else all.delete(key);
    drafts.value = all;
  }

  function change(more: Partial<T>) {
    const draft = draftIn(drafts.peek());
    keep(draft.base, { ...draft.changes, ...more });
  }

  /**
   * The changes to make to what is saved now. Throws if a changed field was changed elsewhere too; the user has then
   * seen both values, so the next call passes. The fields of a group mean something only together, and count as one.
   */
  function changesTo(present: T, ...groups: (keyof T & string)[][]): Partial<T> {
    const own = [...namesIn(changes), ...groups.filter((group) => group.some((name) => name in changes)).flat()];
    const typed = Object.fromEntries(own.map((name) => [name, values[name]])) as Partial<T>;
    const conflicts = own.filter((name) => present[name] !== base[name] && present[name] !== values[name]);
    if (conflicts.length === 0) return differing(typed, present);
    keep(present, typed);
    const shown = (value: Values[string]) =>
      typeof value === 'string' ? value.replaceAll('\n', '”, “') : value ? common.on : common.off;
    const problems = conflicts.map((name) => [name, common.conflict(shown(present[name]))]);
    throw new FieldError(Object.fromEntries(problems));
  }

  return {
    key,
    values,
    isChanged: namesIn(changes).length > 0,
    change,
    changesTo,
    discard: () => keep(base, {}),
    /** After these values were saved: only what has been typed since is still a change. */
    settle() {
      keep(values, draftIn(drafts.peek()).changes);
    },
    /** A field's name, value and handler. */
    bind: <K extends keyof T & string>(name: K) => ({
      name,
      value: values[name],
      onChange: (value: T[K]) => change({ [name]: value } as unknown as Partial<T>),
    }),
  };
}

export type Fields<T extends { [K in keyof T]: Values[string] }> = ReturnType<typeof useFields<T>>;

/** What a form and its dialog need of a draft. */
export type Unsaved = Pick<Fields<Values>, 'isChanged' | 'discard' | 'settle'>;
