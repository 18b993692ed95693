// The causes that an entry is tied to: shown, added from a run, and removed.

import { Link2, Unlink } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path, type List } from '../lib/api';
import { may } from '../lib/caller';
import { useLoad } from '../lib/load';
import { href, param, setParams } from '../lib/router';
import type { Entry, EntryTie, RunHead, RunOverview } from '../lib/schema';
import { Badge, Button, common, Form, Loaded, Notice, Prose, SearchField, Select, Time, toast } from '../ui';
import { titleOf } from './review';
import { t } from './strings';

const TESTS_NAMED = 3;
const RUNS_OFFERED = 50;
const SHORT_ID = 8;

interface Props {
  entry: Entry;
  onChange: () => void;
}

function TieRow({ tie, onRemove }: { tie: EntryTie; onRemove?: () => Promise<void> }) {
  const more = tie.tests.length - TESTS_NAMED;
  return (
    <li>
      <div class="grow">
        <p class="prewrap">{tie.headline}</p>
        {tie.tests.slice(0, TESTS_NAMED).map((test) => (
          <p key={test} class="muted small prewrap">
            {test}
          </p>
        ))}
        {more > 0 && <p class="muted small">{t.moreTests(more)}</p>}
        {tie.isSymptom && <p class="muted small">{t.onlySymptom}</p>}
        <div class="meta">
          {tie.isProposed && <Badge tone="warn">{t.proposed}</Badge>}
          {tie.runId && (
            <span>
              <a href={href(path`/runs/${tie.runId}`)}>{t.run(tie.runId.slice(0, SHORT_ID))}</a>
            </span>
          )}
          <Time at={tie.seenAt} />
        </div>
      </div>
      {onRemove && (
        <Button small icon={Unlink} onClick={onRemove}>
          {tie.isProposed ? t.decline : t.untie}
        </Button>
      )}
    </li>
  );
}

export function Ties({ entry, onChange, onAdd }: Props & { onAdd: () => void }) {
  const ties = useLoad((signal) => api.get<List<EntryTie>>(path`/api/kb/${entry.id}/ties`, {}, signal), [entry]);
  const mayChange = !entry.deletedAt && may('administer');
  async function remove(tie: EntryTie) {
    await api.delete(path`/api/kb/${entry.id}/ties/${tie.id}`);
    toast.ok(t.untied);
    onChange();
  }
  return (
    <section class="stack tight" aria-label={t.ties}>
      <div class="row">
        <h4 class="caption grow">{t.ties}</h4>
        {mayChange && (
          <Button small icon={Link2} onClick={onAdd}>
            {t.addTie}
          </Button>
        )}
      </div>
      <Loaded of={ties}>
        {({ items }) =>
          items.length > 0 ? (
            <ul class="entry-ties plain-list">
              {items.map((tie, index) => (
                <TieRow key={`${tie.id}-${index}`} tie={tie} onRemove={mayChange ? () => remove(tie) : undefined} />
              ))}
            </ul>
          ) : (
            <p class="muted">
              {t.noTies} {mayChange && t.noTiesHint}
            </p>
          )
        }
      </Loaded>
    </section>
  );
}

const labelOf = ({ id, repo, headline, command }: RunHead) =>
  `${id.slice(0, SHORT_ID)} · ${repo} · ${headline ?? command}`;

/** A run's page names its cause in the address. */
export function TieForm({ entry, onChange, onCancel }: Props & { onCancel: () => void }) {
  const [q, setQ] = useState(param('run'));
  const [chosen, setChosen] = useState({ runId: param('run'), cause: param('cause') || '1' });
  const found = useLoad(
    (signal) => api.get<List<RunHead>>('/api/runs', { q, failed: true, limit: RUNS_OFFERED }, signal),
    [q],
  );
  const runs = found.data?.items.filter((run) => run.headline) ?? [];
  const isOwn = (run: RunHead) => run.repo.toLowerCase() === entry.repo.toLowerCase();
  const runId = (runs.find(({ id }) => id === chosen.runId) ?? runs.find(isOwn) ?? runs[0])?.id ?? '';
  const cause = runId === chosen.runId ? chosen.cause : '1';
  const overview = useLoad(
    async (signal) => (runId ? api.get<RunOverview>(path`/api/runs/${runId}`, {}, signal) : undefined),
    [runId],
  );
  const causes = overview.data?.run.id === runId ? overview.data.causes : [];

  async function tie() {
    if (!runId) throw new Error(t.noFailedRuns);
    await api.post(path`/api/kb/${entry.id}/ties`, { runId, cause: Number(cause) });
    toast.ok(t.tied);
    setParams({ run: null, cause: null });
    onChange();
  }

  return (
    <div class="stack">
      <h3 class="entry-problem clamp">
        <Prose text={titleOf(entry)} />
      </h3>
      <p class="muted">{t.tieWhy}</p>
      <div>
        <SearchField label={t.searchRuns} value={q} onChange={setQ} />
      </div>
      <Form submit={t.tie} onSubmit={tie} onCancel={onCancel}>
        <Loaded of={found}>
          {() =>
            runId ? (
              <>
                <Select
                  label={t.failedRun}
                  options={runs.map((run) => ({ value: run.id, label: labelOf(run) }))}
                  value={runId}
                  onChange={(id) => setChosen({ runId: id, cause: '1' })}
                />
                <Select
                  label={t.cause}
                  options={causes.flatMap(({ headline, hasFingerprint }, index) =>
                    hasFingerprint ? [{ value: `${index + 1}`, label: headline }] : [],
                  )}
                  value={cause}
                  onChange={(number) => setChosen({ runId, cause: number })}
                />
              </>
            ) : (
              <Notice>{q ? common.noMatch : t.noFailedRuns}</Notice>
            )
          }
        </Loaded>
      </Form>
    </div>
  );
}
