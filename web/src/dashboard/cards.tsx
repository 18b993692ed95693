import { BookOpen, Cpu, FolderGit2, MessageSquare, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { may } from '../lib/caller';
import { formatCount } from '../lib/format';
import { href } from '../lib/router';
import type { Status } from '../lib/status';
import { Badge } from '../ui';
import { t } from './strings';

interface StatProps {
  icon: LucideIcon;
  name: string;
  value: number | string;
  to: string | undefined;
  children: ComponentChildren;
}

function Stat({ icon: Icon, name, value, to, children }: StatProps) {
  const Box = to ? 'a' : 'div';
  return (
    <Box class="stat card" href={to}>
      <span class="stat-name">
        {name}
        <Icon />
      </span>
      {typeof value === 'number' ? (
        <strong class="stat-number">{formatCount(value)}</strong>
      ) : (
        <strong class="stat-text truncate" title={value}>
          {value}
        </strong>
      )}
      <span class="muted small">{children}</span>
    </Box>
  );
}

export function StatusCards({
  status: { runningSessions, queuedSessions, kb, repos, sandbox, model },
}: {
  status: Status;
}) {
  const toSettings = (path: string) => (may('administer all') ? href(path) : undefined);
  return (
    <div class="stats">
      <Stat icon={MessageSquare} name={t.running} value={runningSessions} to={href('/sessions')}>
        {t.queued(queuedSessions)}
      </Stat>
      <Stat
        icon={BookOpen}
        name={t.toReview}
        value={kb.pending + (kb.reopened ?? 0)}
        to={href('/kb', { status: 'pending' })}
      >
        {t.approved(kb.approved)}
      </Stat>
      <Stat icon={FolderGit2} name={t.repos} value={repos} to={toSettings('/settings/repos')}>
        {sandbox.available ? t.sandboxed : t.unsandboxed}
      </Stat>
      <Stat icon={Cpu} name={t.model} value={model.id} to={toSettings('/settings')}>
        {model.provider} {!model.hasKey && <Badge tone="warn">{t.noKey}</Badge>}
      </Stat>
    </div>
  );
}
