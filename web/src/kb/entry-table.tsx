import { X } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { List } from '../lib/api';
import { may } from '../lib/caller';
import type { Entry } from '../lib/schema';
import { Badge, Button, Checkbox, common, Pager, Prose, Table, Time, type Column } from '../ui';
import { entryLink } from './links';
import { ActionButton, AgentBadges, EntryBadge, QuickReview, titleOf, type Action } from './review';
import { t } from './strings';

const TAGS_SHOWN = 4;

function Gist({ entry }: { entry: Entry }) {
  return (
    <div class="entry-gist">
      <a class="row-link clamp" href={entryLink(entry.id)}>
        <Prose text={titleOf(entry)} />
      </a>
      {entry.rootCause && (
        <p class="muted clamp">
          <Prose text={entry.rootCause} />
        </p>
      )}
      <div class="meta">
        <span class="narrow-only badge-slot">
          <EntryBadge entry={entry} />
        </span>
        <AgentBadges entry={entry} />
        {entry.duplicateOf && <Badge tone="info">{t.duplicate}</Badge>}
        <span>{entry.repo}</span>
        {entry.recordedBy && <span class="wide-only">{t.recordedBy(entry.recordedBy)}</span>}
        <Time at={entry.createdAt} />
        {entry.tags.length > 0 && (
          <span class="wide-only">
            {entry.tags
              .slice(0, TAGS_SHOWN)
              .map((tag) => `#${tag}`)
              .join(' ')}
          </span>
        )}
      </div>
    </div>
  );
}

export function EntryTable({ list, onChange }: { list: List<Entry>; onChange: () => void }) {
  const [ticked, setTicked] = useState<string[]>([]);
  const shown = list.items.map(({ id }) => id);
  // Nothing is acted on that the reader cannot see.
  const ids = shown.filter((id) => ticked.includes(id));
  const isAll = ids.length === shown.length;
  const actions: Action[] = list.items[0]?.deletedAt ? ['restore'] : ['approve', 'reject', 'delete'];

  const ticks: Column<Entry> = {
    header: (
      <Checkbox
        hideLabel
        label={t.selectAll}
        value={isAll}
        mixed={ids.length > 0 && !isAll}
        onChange={(isOn) => setTicked(isOn ? shown : [])}
      />
    ),
    class: 'entry-tick',
    cell: ({ id, problem }) => (
      <Checkbox
        hideLabel
        label={t.select(problem.slice(0, 80))}
        value={ids.includes(id)}
        onChange={(isOn) => setTicked(isOn ? [...ids, id] : ids.filter((other) => other !== id))}
      />
    ),
  };
  const review: Column<Entry> = {
    header: <span class="visually-hidden">{t.review}</span>,
    class: 'wide-only end',
    cell: ({ id, status, deletedAt, retraction }) =>
      status === 'pending' && !deletedAt && !retraction && <QuickReview id={id} onDone={onChange} />,
  };
  const facts: Column<Entry>[] = [
    { header: t.problem, class: 'main', cell: (entry) => <Gist entry={entry} /> },
    { header: common.status, class: 'wide-only', cell: (entry) => <EntryBadge entry={entry} /> },
  ];
  const columns = may('administer') ? [ticks, ...facts, review] : facts;

  function done() {
    setTicked([]);
    onChange();
  }

  return (
    <div class="entry-table">
      <Table label={t.title} columns={columns} rows={list.items} rowKey={({ id }) => id} />
      {ids.length > 0 && (
        <div class="entry-batch row" role="group" aria-label={t.selection}>
          <Button small variant="ghost" icon={X} label={t.clearSelection} onClick={() => setTicked([])} />
          <strong class="grow numeric" role="status">
            {t.selected(ids.length)}
          </strong>
          <div class="row">
            {actions.map((action) => (
              <ActionButton key={action} look="small" action={action} ids={ids} onDone={done} />
            ))}
          </div>
        </div>
      )}
      <Pager list={list} />
    </div>
  );
}
