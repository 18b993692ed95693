// Why a form was refused, field by field.

import { createContext } from 'preact';
import { ApiError } from '../lib/api';
import { onScreen } from '../lib/wording';
import { common } from './strings';

/** By the fields' names. */
export type Problems = Record<string, string>;

export const ProblemsContext = createContext<Problems>({});

export class FieldError extends Error {
  constructor(readonly problems: Problems) {
    super(Object.values(problems).join('\n'));
  }
}

/** The service starts such a message with the field's path, such as `repos[0].permissions.bash.deny[2]: `. */
export function problemsOf(error: unknown): Problems {
  if (error instanceof FieldError) return error.problems;
  const found = error instanceof ApiError && /^(?:\S+\.)?(\w+)(?:\[(\d+)\])?: (.)(.*)$/s.exec(error.message);
  if (!found) return {};
  const [, name, index, first, rest] = found;
  return {
    [name!]: `${Number(index) > 0 ? common.item(Number(index) + 1) : ''}${onScreen(first!.toUpperCase() + rest)}`,
  };
}
