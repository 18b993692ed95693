import { Activity, GitBranch, GitCommitHorizontal, SearchX } from 'lucide-preact';
import { api, type List } from '../lib/api';
import { formatDuration } from '../lib/format';
import { useLoad } from '../lib/load';
import { href, navigate, paging, param, route, setParams, type Params } from '../lib/router';
import type { RunHead } from '../lib/schema';
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Code,
  common,
  Empty,
  Loaded,
  Page,
  Pager,
  RepoFilter,
  SearchField,
  Table,
  Time,
} from '../ui';
import type { Column } from '../ui';
import { DigestButton, whyNoDigest } from './digest';
import { StatusBadge, Tally, titleOf } from './parts/marks';
import { Revision } from './parts/origin';
import { runHref } from './run';
import { t } from './strings';

const PAGE_SIZE = 25;
const REFRESH_MS = 4000;

export function RunList() {
  const filters = {
    q: param('q'),
    repo: param('repo'),
    branch: param('branch').trim(),
    commit: param('commit').trim(),
    failed: Boolean(param('failed')),
  };
  const search = { ...filters, ...paging(PAGE_SIZE) };
  const runs = useLoad(
    (signal) => api.get<List<RunHead>>('/api/runs', search, signal),
    Object.values(search),
    () => REFRESH_MS,
  );
  const isFiltered = Object.values(filters).some(Boolean);
  const hasNone = runs.data?.total === 0 && !isFiltered && !runs.isLoading;

  return (
    <Page title={t.runs} subtitle={!whyNoDigest() && t.runsAbout} actions={!hasNone && <DigestButton />}>
      <div class="filters run-filters" hidden={hasNone}>
        <SearchField label={t.searchRuns} value={search.q} onChange={(q) => setParams({ q, page: null })} />
        <RepoFilter source="/api/runs/repos" version={runs.data?.total} />
        <SearchField
          icon={GitBranch}
          label={t.branch}
          value={param('branch')}
          onChange={(branch) => setParams({ branch, page: null })}
        />
        <SearchField
          icon={GitCommitHorizontal}
          label={t.commit}
          value={param('commit')}
          onChange={(commit) => setParams({ commit, page: null })}
        />
        <Checkbox label={t.onlyFailed} value={search.failed} onChange={(failed) => setParams({ failed, page: null })} />
      </div>
      <Card flush>
        <Loaded of={runs}>
          {(list) =>
            list.total > 0 ? (
              <>
                <Table label={t.runs} columns={columns()} rows={list.items} rowKey={(run) => run.id} />
                <Pager list={list} />
              </>
            ) : hasNone ? (
              <NoRuns />
            ) : (
              <Empty
                icon={SearchX}
                title={common.noMatch}
                action={
                  <Button onClick={() => navigate(href('/runs'), { replace: true })}>{common.clearFilters}</Button>
                }
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function NoRuns() {
  return (
    <Empty icon={Activity} title={t.noRuns} action={<DigestButton variant="primary" />}>
      <div class="stack">
        {t.noRunsWhy}
        <Code text="glassbox run -- npm test" />
      </div>
    </Empty>
  );
}

/** The list with these filters added to its present ones. */
const narrowedHref = (filters: Params) =>
  href('/runs', { ...Object.fromEntries(route.value.params), ...filters, page: null });

export const columns = ({ hasIds = false } = {}): Column<RunHead>[] => [
  { header: common.status, class: 'wide-only', cell: (run) => <StatusBadge run={run} /> },
  {
    header: t.run,
    class: 'main',
    cell: (run) => (
      <div class="run-cell">
        <a class="row-link truncate" href={runHref(run.id)}>
          {run.isDigest && <Badge>{t.digest}</Badge>} {titleOf(run)}
        </a>
        {hasIds && <code class="muted truncate">{run.id}</code>}
        {(run.headline ?? run.reason) && <span class="muted small truncate">{run.headline ?? run.reason}</span>}
        <span class="origins">
          <Revision run={run} listHref={narrowedHref} />
        </span>
        <span class="row small muted narrow-only">
          <StatusBadge run={run} />
          <Tally tests={run.tests} />
          <span class="meta">
            {run.pushedBy && <span>{run.repo}</span>}
            <Time at={run.startedAt} />
          </span>
        </span>
      </div>
    ),
  },
  { header: t.tabs.tests, class: 'wide-only', cell: (run) => <Tally tests={run.tests} /> },
  {
    header: common.repository,
    class: 'wide-only',
    cell: (run) => <div class="run-repo muted truncate">{run.repo}</div>,
  },
  {
    header: t.duration,
    class: 'wide-only end',
    cell: (run) => run.status !== 'RUNNING' && <span class="muted numeric">{formatDuration(run.durationMs)}</span>,
  },
  {
    header: t.started,
    class: 'wide-only end',
    cell: (run) => (
      <span class="muted">
        <Time at={run.startedAt} />
      </span>
    ),
  },
];
