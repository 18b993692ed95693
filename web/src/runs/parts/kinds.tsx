// How each kind of evidence is named and drawn.

import {
  ArrowDownUp,
  Bug,
  CircleAlert,
  CircleDot,
  Container,
  Database,
  Layers,
  MousePointerClick,
  Server,
  ShieldAlert,
  SquareTerminal,
  Terminal,
  type LucideIcon,
} from 'lucide-preact';
import type { RunClue } from '../../lib/schema';
import { t } from '../strings';

const ICONS = new Map<string, LucideIcon>([
  ['action', MousePointerClick],
  ['network', ArrowDownUp],
  ['console', SquareTerminal],
  ['page-error', Bug],
  ['browser-issue', ShieldAlert],
  ['obstruction', Layers],
  ['sql', Database],
  ['log', Server],
  ['container', Container],
  ['problem', CircleAlert],
  ['output', Terminal],
  ['test-output', Terminal],
]);

/** A plugin may report kinds of its own. */
export const nameOfKind = (kind: string) => (ICONS.has(kind) ? t.kinds[kind as keyof typeof t.kinds] : kind);

export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS.get(kind) ?? CircleDot;
  return (
    <span class="kind-icon" role="img" aria-label={nameOfKind(kind)} title={nameOfKind(kind)}>
      <Icon />
    </span>
  );
}

/** The path comes first, as it is what differs between requests. */
export function RequestLine({ entry }: Pick<RunClue, 'entry'>) {
  const [, host, rest] = /^\w+:\/\/([^/?#]*)(.*)$/s.exec(entry.text) ?? [];
  return (
    <span class="request-line mono truncate" title={entry.text}>
      <strong>{entry.method}</strong> {host === undefined ? entry.text : rest || '/'}
      {host && <span class="muted wide-only"> {host}</span>}
    </span>
  );
}
