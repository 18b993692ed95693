import { Hourglass, MessageSquareText } from 'lucide-preact';
import type { ComponentType } from 'preact';
import { useEffect } from 'preact/hooks';
import { api, ApiError, path } from '../lib/api';
import { formatDuration } from '../lib/format';
import { useLoad } from '../lib/load';
import { href, navigate, param, route } from '../lib/router';
import type { RunHead, RunOverview } from '../lib/schema';
import { Badge, Card, Empty, LinkButton, Loaded, Page, Tabs, Time } from '../ui';
import { RunNotFound } from './not-found';
import { StatusBadge, Tally, titleOf } from './parts/marks';
import { Job, Revision } from './parts/origin';
import { hasTimeline, oneOf, RunContext, runHref, tabHref, TABS, type Tab } from './run';
import { t } from './strings';
import { CausesTab } from './tabs/causes';
import { LogsTab } from './tabs/logs';
import { PageTab } from './tabs/page';
import { SummaryTab } from './tabs/summary';
import { TestsTab } from './tabs/tests';
import { TimelineTab } from './tabs/timeline';

const REFRESH_MS = 1000;

const PANELS: Record<Tab, ComponentType> = {
  causes: CausesTab,
  tests: TestsTab,
  timeline: TimelineTab,
  page: PageTab,
  logs: LogsTab,
  summary: SummaryTab,
};

export function RunPage({ id }: { id: string }) {
  const overview = useLoad(
    (signal) => api.get<RunOverview>(path`/api/runs/${id}`, {}, signal),
    [],
    ({ run }) => run.status === 'RUNNING' && REFRESH_MS,
  );
  const run = overview.data?.run;

  // `latest` would be another run after a reload.
  useEffect(() => {
    if (run && run.id !== id) navigate(runHref(run.id, Object.fromEntries(route.value.params)), { replace: true });
  }, [run?.id]);

  const ask = run && run.status !== 'RUNNING' && (
    <LinkButton
      variant="primary"
      icon={MessageSquareText}
      needs="contribute"
      href={href('/chat', { run: run.id, repo: run.repo })}
    >
      {t.askAgent}
    </LinkButton>
  );
  return (
    <Page
      width="full"
      title={run ? titleOf(run) : t.run}
      back={{ href: href('/runs'), label: t.runs }}
      subtitle={run && <Facts run={run} />}
      actions={ask}
    >
      {overview.error instanceof ApiError && overview.error.status === 404 ? (
        <RunNotFound id={id} />
      ) : (
        <Loaded of={overview}>{(data) => <Body overview={data} />}</Loaded>
      )}
    </Page>
  );
}

function Facts({ run }: { run: RunHead }) {
  return (
    <div class="run-facts">
      <StatusBadge run={run} />
      {run.isDigest && <Badge>{t.digest}</Badge>}
      <Tally tests={run.tests} spelt />
      <span class="meta">
        {run.repo && <span>{run.repo}</span>}
        <Time at={run.startedAt} />
        {run.status !== 'RUNNING' && <span>{t.took(formatDuration(run.durationMs))}</span>}
        {run.exitCode !== 0 && !run.isDigest && <span>{t.exitCode(run.exitCode)}</span>}
        {run.pushedBy && <span>{t.pushedBy(run.pushedBy)}</span>}
      </span>
      <span class="origins">
        <Revision run={run} listHref={(filters) => href('/runs', filters)} />
        {run.job && <Job job={run.job} />}
      </span>
    </div>
  );
}

function Body({ overview }: { overview: RunOverview }) {
  const { run, causes, snapshots } = overview;
  if (run.status === 'RUNNING') {
    return (
      <Card flush>
        <Empty icon={Hourglass} title={t.stillRunning}>
          {t.stillRunningWhy}
        </Empty>
      </Card>
    );
  }
  const counts: Partial<Record<Tab, number>> = { causes: causes.length, tests: run.listedTests };
  const isEmpty: Partial<Record<Tab, boolean>> = {
    tests: !run.listedTests,
    timeline: !hasTimeline(overview),
    page: !snapshots,
  };
  const tabs = TABS.filter((id) => !isEmpty[id]);
  const chosen = oneOf('tab', tabs) ?? 'causes';
  const Panel = PANELS[chosen];
  return (
    <RunContext.Provider value={overview}>
      <Tabs
        label={t.run}
        tabs={tabs.map((id) => ({
          id,
          label: t.tabs[id],
          count: counts[id] || undefined,
          hasMore: id === 'causes' && overview.otherFailures > 0,
        }))}
        value={chosen}
        onChange={(tab) => navigate(tabHref(tab, { test: param('test') }))}
      >
        <Panel />
      </Tabs>
    </RunContext.Provider>
  );
}
