import { BookCheck } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { path } from '../lib/api';
import { formatCount, formatDuration } from '../lib/format';
import { href } from '../lib/router';
import type { CauseCost, FlakeCost } from '../lib/schema';
import { Card, Table, Time, type Column } from '../ui';
import { t } from './strings';

type Cost = CauseCost | FlakeCost;

/** As the service has it. */
const MOST_LISTED = 50;

/** What the two tables differ in. */
interface CostTableProps<T> {
  costs: T[];
  words: typeof t.causes;
  keyOf: (cost: T) => string;
  nameOf: (cost: T) => string;
  /** Those of its runs that hurt most. */
  worstOf: (cost: T) => number;
  remark?: (cost: T) => ComponentChildren;
}

function LastRun({ cost }: { cost: Cost }) {
  return (
    <a href={href(path`/runs/${cost.lastRunId}`)}>
      <Time at={cost.lastSeenAt} />
    </a>
  );
}

function CostTable<T extends Cost>({ costs, words, keyOf, nameOf, worstOf, remark }: CostTableProps<T>) {
  const longest = Math.max(1, ...costs.map(({ durationMs }) => durationMs));
  const columns: Column<T>[] = [
    {
      header: words.subject,
      class: 'main',
      cell: (cost) => (
        <>
          <div class="cost-name clamp" title={nameOf(cost)}>
            {nameOf(cost)}
          </div>
          <div class="meta">
            <span>{cost.repo}</span>
            {remark?.(cost)}
          </div>
          <div class="meta narrow-only">
            <span>{words.runs(cost.runs, worstOf(cost))}</span>
            <span>
              <LastRun cost={cost} />
            </span>
          </div>
        </>
      ),
    },
    { header: t.runs, class: 'cost-count wide-only end numeric', cell: ({ runs }) => formatCount(runs) },
    {
      header: words.worst,
      class: 'cost-count wide-only end numeric',
      cell: (cost) => <span class={worstOf(cost) ? undefined : 'muted'}>{formatCount(worstOf(cost))}</span>,
    },
    {
      header: t.time,
      class: 'end numeric',
      cell: ({ durationMs }) => (
        <div class="cost-time" style={{ '--share': durationMs / longest }}>
          {formatDuration(durationMs)}
        </div>
      ),
    },
    { header: t.lastRun, class: 'cost-last wide-only end', cell: (cost) => <LastRun cost={cost} /> },
  ];
  return (
    <Card flush title={words.title} description={words.about}>
      {costs.length > 0 ? (
        <Table label={words.title} columns={columns} rows={costs} rowKey={(cost) => `${cost.repo}\n${keyOf(cost)}`} />
      ) : (
        <p class="card-body muted">{words.none}</p>
      )}
      {costs.length >= MOST_LISTED && <p class="pager muted small">{t.onlyCostliest(MOST_LISTED)}</p>}
    </Card>
  );
}

const fixOf = ({ knownFix }: CauseCost) =>
  knownFix && (
    <span>
      <a class="cost-fix" href={href(path`/kb/${knownFix}`)}>
        <BookCheck />
        {t.knownFix}
      </a>
    </span>
  );

export function Causes({ costs }: { costs: CauseCost[] }) {
  return (
    <CostTable
      costs={costs}
      words={t.causes}
      keyOf={({ id }) => id}
      nameOf={({ headline }) => headline}
      worstOf={({ runsOnMain }) => runsOnMain}
      remark={fixOf}
    />
  );
}

export function FlakyTests({ costs }: { costs: FlakeCost[] }) {
  return (
    <CostTable
      costs={costs}
      words={t.flakyTests}
      keyOf={({ test }) => test}
      nameOf={({ test }) => test}
      worstOf={({ redRuns }) => redRuns}
    />
  );
}
