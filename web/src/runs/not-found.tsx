import { SearchX } from 'lucide-preact';
import { api, type List } from '../lib/api';
import { caller } from '../lib/caller';
import { useLoad } from '../lib/load';
import { href } from '../lib/router';
import type { RunHead } from '../lib/schema';
import { Card, Empty, LinkButton, Loaded, Table } from '../ui';
import { columns } from './list';
import { t } from './strings';

/** An id names no run if none starts so, and also if several do. */
export function RunNotFound({ id }: { id: string }) {
  const matches = useLoad((signal) => api.get<List<RunHead>>('/api/runs', { id }, signal), [id]);
  const own = caller.value?.repos;
  return (
    <Loaded of={matches}>
      {({ items, total }) =>
        total > 0 ? (
          <Card flush title={t.ambiguous(total, id)} description={t.ambiguousWhy}>
            <Table label={t.runs} columns={columns({ hasIds: true })} rows={items} rowKey={(run) => run.id} />
          </Card>
        ) : (
          <Card flush>
            <Empty
              icon={SearchX}
              title={t.noSuchRun}
              action={<LinkButton href={href('/runs')}>{t.allRuns}</LinkButton>}
            >
              {t.noSuchRunWhy} {own && t.onlyOwnRuns(own)}
            </Empty>
          </Card>
        )
      }
    </Loaded>
  );
}
