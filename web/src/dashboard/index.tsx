import { CheckCheck, MessageSquare } from 'lucide-preact';
import { isActive } from '../conversation/events';
import { SessionList } from '../conversation/session-list';
import { AgentBadges, QuickReview, titleOf } from '../kb/review';
import { api, path, type List } from '../lib/api';
import { formatDuration } from '../lib/format';
import { useLoad } from '../lib/load';
import { href } from '../lib/router';
import type { Entry, Session } from '../lib/schema';
import { refreshStatus, status, type Status } from '../lib/status';
import { Card, Empty, LinkButton, Loaded, Notice, Page, Prose, Time } from '../ui';
import { StatusCards } from './cards';
import { t } from './strings';
import './dashboard.css';

const ROWS = 6;

async function loadActivity(signal: AbortSignal) {
  const [running, recent, pending] = await Promise.all([
    api.get<List<Session>>('/api/sessions/running', {}, signal),
    api.get<List<Session>>('/api/sessions', { limit: ROWS * 3 }, signal),
    api.get<List<Entry>>('/api/kb', { review: true, limit: ROWS }, signal),
    refreshStatus(),
  ]);
  const finished = recent.items.filter((session) => !isActive(session.status));
  return { running: running.items.slice(0, ROWS), recent: finished.slice(0, ROWS), pending: pending.items };
}

function Problems({ status: { configError, sandbox, repos } }: { status: Status }) {
  return (
    <>
      {configError && <Notice tone="danger">{t.configError(configError)}</Notice>}
      {!sandbox.available && <Notice tone="warn">{t.noSandbox(sandbox.detail)}</Notice>}
      {repos === 0 && (
        <Notice
          action={
            <LinkButton small needs="administer all" href={href('/settings/repos')}>
              {t.addRepo}
            </LinkButton>
          }
        >
          {t.noRepos}
        </Notice>
      )}
    </>
  );
}

function Pending({ entries, onReviewed }: { entries: Entry[]; onReviewed: () => void }) {
  if (entries.length === 0)
    return (
      <Empty icon={CheckCheck} title={t.noPending}>
        {t.noPendingWhy}
      </Empty>
    );
  return (
    <ul class="link-list">
      {entries.map((entry) => (
        <li key={entry.id}>
          <div class="grow">
            <a class="row-link clamp" href={href(path`/kb/${entry.id}`, { status: 'pending' })}>
              <Prose text={titleOf(entry)} />
            </a>
            <div class="meta">
              <AgentBadges entry={entry} />
              <span>{entry.repo}</span>
              <Time at={entry.createdAt} />
            </div>
          </div>
          {entry.status === 'pending' && !entry.retraction && <QuickReview id={entry.id} onDone={onReviewed} />}
        </li>
      ))}
    </ul>
  );
}

export default function Dashboard() {
  const activity = useLoad(loadActivity, [], ({ running }) => (running.length > 0 ? 2000 : 5000));
  const current = status.value!;
  const ask = (
    <LinkButton variant="primary" icon={MessageSquare} needs="contribute" href={href('/chat')}>
      {t.ask}
    </LinkButton>
  );
  return (
    <Page title={t.title} subtitle={t.uptime(formatDuration(Math.max(current.uptimeSeconds, 1) * 1000))} actions={ask}>
      <Problems status={current} />
      <StatusCards status={current} />
      <Loaded of={activity}>
        {({ running, recent, pending }) => (
          <>
            {running.length > 0 && (
              <Card flush title={t.underWay}>
                <SessionList sessions={running} onAborted={activity.reload} />
              </Card>
            )}
            <div class="dashboard-columns">
              <Card
                flush
                title={t.pending}
                actions={pending.length > 0 && <a href={href('/kb', { status: 'pending' })}>{t.all}</a>}
              >
                <Pending entries={pending} onReviewed={activity.reload} />
              </Card>
              <Card flush title={t.recent} actions={recent.length > 0 && <a href={href('/sessions')}>{t.all}</a>}>
                {recent.length > 0 ? (
                  <SessionList sessions={recent} />
                ) : (
                  <Empty icon={MessageSquare} title={t.noRecent}>
                    {t.noRecentWhy}
                  </Empty>
                )}
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
