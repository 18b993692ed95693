// The record of who changed the config, the keys and the tokens.

import { ScrollText } from 'lucide-preact';
import { api, type List } from '../lib/api';
import { useLoad } from '../lib/load';
import { paging } from '../lib/router';
import type { Audited } from '../lib/schema';
import { Card, Empty, Loaded, Pager, Table, Time, type Column } from '../ui';
import { t } from './strings';

const PAGE_SIZE = 20;

const columns = (): Column<Audited>[] => [
  {
    header: t.who,
    class: 'wide-only',
    cell: ({ who }) => (
      <div class="change-who truncate" title={who}>
        {who}
      </div>
    ),
  },
  {
    header: t.what,
    class: 'main',
    cell: ({ who, what, at }) => (
      <>
        <p class="prewrap">{what}</p>
        <div class="meta narrow-only">
          <span>{who}</span>
          <Time at={at} />
        </div>
      </>
    ),
  },
  { header: t.when, class: 'wide-only end muted', cell: ({ at }) => <Time at={at} /> },
];

export function Changes() {
  const query = paging(PAGE_SIZE);
  const changes = useLoad((signal) => api.get<List<Audited>>('/api/audit', query, signal), [query.offset]);
  return (
    <Card flush title={t.changes} description={t.changesWhy}>
      <Loaded of={changes}>
        {(list) =>
          list.total > 0 ? (
            <>
              <Table label={t.changes} columns={columns()} rows={list.items} rowKey={(_, index) => String(index)} />
              <Pager list={list} />
            </>
          ) : (
            <Empty icon={ScrollText} title={t.noChanges} />
          )
        }
      </Loaded>
    </Card>
  );
}
