import { Square } from 'lucide-preact';
import { api, path } from '../lib/api';
import { href } from '../lib/router';
import type { Session, SessionStatus } from '../lib/schema';
import { Badge, Button, Prose, Spinner, Time, type Tone } from '../ui';
import { isActive } from './events';
import { t } from './strings';

const TONES: Record<SessionStatus, Tone> = {
  queued: 'neutral',
  running: 'info',
  completed: 'ok',
  failed: 'danger',
  aborted: 'neutral',
  interrupted: 'warn',
};

export const statusOptions = () => (Object.keys(TONES) as SessionStatus[]).map((value) => ({ value, label: t[value] }));

export function StatusBadge({ status }: { status: SessionStatus }) {
  return (
    <Badge tone={TONES[status]}>
      {status === 'running' && <Spinner />}
      {t[status]}
    </Badge>
  );
}

export function AbortButton({ id, small, onDone }: { id: string; small?: boolean; onDone?: () => void }) {
  return (
    <Button
      small={small}
      icon={Square}
      needs="contribute"
      onClick={() => api.post(path`/api/sessions/${id}/abort`).then(onDone)}
    >
      {t.abort}
    </Button>
  );
}

/** With `onAborted`, a conversation that is under way has a button to stop it. */
export function SessionList({ sessions, onAborted }: { sessions: Session[]; onAborted?: () => void }) {
  return (
    <ul class="link-list">
      {sessions.map(({ id, question, repo, status, createdAt }) => (
        <li key={id}>
          <div class="grow">
            <a class="row-link clamp" href={href(path`/chat/${id}`)}>
              <Prose text={question} />
            </a>
            <div class="meta">
              <span>{repo}</span>
              <Time at={createdAt} />
            </div>
          </div>
          <StatusBadge status={status} />
          {onAborted && isActive(status) && (
            <span class="above-link">
              <AbortButton small id={id} onDone={onAborted} />
            </span>
          )}
        </li>
      ))}
    </ul>
  );
}
