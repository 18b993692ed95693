import { Check, RotateCcw, Trash2, X } from 'lucide-preact';
import { api } from '../lib/api';
import { may } from '../lib/caller';
import type { Entry } from '../lib/schema';
import { Badge, Button, toast } from '../ui';
import { t } from './strings';

export type Action = 'approve' | 'reject' | 'delete' | 'restore';

const ICONS = { approve: Check, reject: X, delete: Trash2, restore: RotateCcw };
const TONES = { pending: 'warn', approved: 'ok', rejected: 'neutral' } as const;

export function EntryBadge({ entry }: { entry: Entry }) {
  return entry.deletedAt ? (
    <Badge tone="danger">{t.deleted}</Badge>
  ) : (
    <Badge tone={TONES[entry.status]}>{t[entry.status]}</Badge>
  );
}

/** The agent puts the failure's headline first, and its own summary in a second paragraph. */
export const titleOf = ({ problem }: Entry) => problem.trim().split('\n\n')[0]!;

/** It is approved, but the agent has since taken it back or proposed a tie. */
export const isReopened = ({ status, retraction, proposedCauses }: Entry) =>
  status === 'approved' && Boolean(retraction || proposedCauses?.length);

/** What the agent has done to an entry since it was made. */
export function AgentBadges({ entry }: { entry: Entry }) {
  return (
    <>
      {entry.retraction && <Badge tone="danger">{t.takenBack}</Badge>}
      {Boolean(entry.proposedCauses?.length) && <Badge tone="warn">{t.tieProposed}</Badge>}
    </>
  );
}

async function act(action: Action, ids: string[], onDone: () => void) {
  await api.post('/api/kb/batch', { ids, action });
  const undo = { label: t.undo, run: () => act('restore', ids, onDone) };
  toast.ok(t.done[action](ids.length), action === 'delete' ? undo : undefined);
  onDone();
}

interface ActionProps {
  action: Action;
  ids: string[];
  look?: 'icon' | 'small' | 'normal';
  onDone: () => void;
}

export function ActionButton({ action, ids, look = 'normal', onDone }: ActionProps) {
  const shared = { icon: ICONS[action], small: look !== 'normal', onClick: () => act(action, ids, onDone) };
  if (look === 'icon') return <Button {...shared} label={t[action]} />;
  return (
    <Button {...shared} variant={action === 'approve' ? 'primary' : 'default'}>
      {t[action]}
    </Button>
  );
}

/** Approve and reject, for a row of a list. */
export function QuickReview({ id, onDone }: { id: string; onDone: () => void }) {
  if (!may('administer')) return null;
  return (
    <span class="quick-review above-link">
      <ActionButton look="icon" action="approve" ids={[id]} onDone={onDone} />
      <ActionButton look="icon" action="reject" ids={[id]} onDone={onDone} />
    </span>
  );
}
