import { History, SearchX } from 'lucide-preact';
import { isActive } from '../conversation/events';
import { StatusBadge, statusOptions } from '../conversation/session-list';
import { api, path, type List } from '../lib/api';
import { formatCompact } from '../lib/format';
import { useLoad } from '../lib/load';
import { href, paging, param, setParams } from '../lib/router';
import type { Session } from '../lib/schema';
import { onScreen } from '../lib/wording';
import {
  Card,
  common,
  Empty,
  LinkButton,
  Loaded,
  Page,
  Pager,
  Prose,
  RepoFilter,
  SearchField,
  Select,
  Table,
  Time,
  type Column,
} from '../ui';
import { t } from './strings';

const columns = (): Column<Session>[] => [
  {
    header: t.question,
    class: 'main',
    cell: ({ id, question, result, error, repo, createdAt }) => (
      <>
        <a class="row-link clamp" href={href(path`/sessions/${id}`)}>
          <Prose text={question} />
        </a>
        <p class="muted small truncate wide-only">
          <Prose text={error ? onScreen(error.message) : (result?.summary ?? '')} />
        </p>
        <div class="meta narrow-only">
          <span>{repo}</span>
          <Time at={createdAt} />
        </div>
      </>
    ),
  },
  { header: common.status, cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: common.repository,
    class: 'wide-only',
    cell: ({ repo }) => <div class="session-repo truncate">{repo}</div>,
  },
  {
    header: t.tokens,
    class: 'wide-only end muted numeric',
    cell: ({ usage }) => formatCompact(usage.inputTokens + usage.outputTokens),
  },
  { header: t.asked, class: 'wide-only end muted', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function SessionTable() {
  const filter = {
    q: param('q'),
    repo: param('repo'),
    status: statusOptions().find(({ value }) => value === param('status'))?.value ?? '',
  };
  const query = { ...filter, ...paging(20) };
  const sessions = useLoad(
    (signal) => api.get<List<Session>>('/api/sessions', query, signal),
    Object.values(query),
    ({ items }) => (items.some(({ status }) => isActive(status)) ? 2000 : 15_000),
  );
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty
      icon={SearchX}
      title={common.noMatch}
      action={<LinkButton href={href('/sessions')}>{common.clearFilters}</LinkButton>}
    />
  ) : (
    <Empty
      icon={History}
      title={t.none}
      action={
        <LinkButton variant="primary" needs="contribute" href={href('/chat')}>
          {t.ask}
        </LinkButton>
      }
    >
      {t.noneWhy}
    </Empty>
  );

  return (
    <Page title={t.title} subtitle={t.subtitle}>
      <div class="filters">
        <SearchField label={t.search} value={filter.q} onChange={(q) => setParams({ q, page: null })} />
        <RepoFilter source="/api/sessions/repos" version={sessions.data?.total} />
        <Select
          hideLabel
          label={common.status}
          options={[{ value: '', label: t.allStatuses }, ...statusOptions()]}
          value={filter.status}
          onChange={(status) => setParams({ status, page: null })}
        />
      </div>
      <Card flush>
        <Loaded of={sessions}>
          {(list) =>
            list.total === 0 ? (
              empty
            ) : (
              <>
                <Table label={t.title} columns={columns()} rows={list.items} rowKey={({ id }) => id} />
                <Pager list={list} />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
