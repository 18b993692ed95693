// Beside a cause: the tests that failed of it, and what the first of them did and saw.

import { formatCount, formatDuration } from '../../lib/format';
import { useLoad } from '../../lib/load';
import type { RunCause, TestRow, Timeline } from '../../lib/schema';
import { LinkButton, Section } from '../../ui';
import { History, MarkBadge, OutcomeIcon, toneOfEntry } from '../parts/marks';
import { Screenshot } from '../parts/screenshot';
import { entryHref, tabHref, useRun, useSnapshots } from '../run';
import { t } from '../strings';

const TESTS_SHOWN = 5;
const STEPS_SHOWN = 5;

export function CauseSide({ cause, first }: { cause: RunCause; first: TestRow }) {
  const { hasTimeline } = useRun();
  const test = first.number;
  const snapshots = useSnapshots(test).data ?? [];
  const screenshot = snapshots.findLast(({ kind }) => kind === 'screenshot');
  const more = cause.failures - Math.min(cause.tests.length, TESTS_SHOWN);
  return (
    <div class="cause-side stack">
      <Section title={t.failedTests(Math.max(cause.failures, cause.tests.length))}>
        <ul class="cause-tests plain-list">
          {cause.tests.slice(0, TESTS_SHOWN).map((row) => (
            <li key={row.number}>
              <OutcomeIcon outcome={row.outcome} />
              <div class="grow">
                <a class="clamp" href={tabHref('tests', { test: row.number })}>
                  {row.name}
                </a>
                <div class="row">
                  <span class="muted small truncate">{row.file}</span>
                  <MarkBadge test={row} />
                </div>
              </div>
              {row.history.length > 0 && <History test={row} />}
            </li>
          ))}
        </ul>
        {more > 0 && (
          <a class="small" href={tabHref('tests', { failed: true })}>
            {t.moreTests(formatCount(more))}
          </a>
        )}
      </Section>
      {(cause.experiment || cause.rerun) && (
        <Section title={t.runAgain}>
          {cause.experiment && <p>{cause.experiment}</p>}
          {cause.rerun && <code class="prewrap muted small">{cause.rerun}</code>}
        </Section>
      )}
      {screenshot && (
        <Section title={t.pageAtFailure}>
          <a class="cause-shot" href={tabHref('page', { test })} aria-label={t.pageAtFailure}>
            <Screenshot id={screenshot.id} />
          </a>
        </Section>
      )}
      {hasTimeline && <LastSteps test={test} />}
      <div class="row">
        {hasTimeline && (
          <LinkButton small href={tabHref('timeline', { test })}>
            {t.tabs.timeline}
          </LinkButton>
        )}
        {snapshots.some(({ kind }) => kind === 'dom') && (
          <LinkButton small href={tabHref('page', { test, view: 'dom' })}>
            {t.views.dom}
          </LinkButton>
        )}
        {snapshots.some(({ kind }) => kind === 'accessibility-tree') && (
          <LinkButton small href={tabHref('page', { test, view: 'accessibility-tree' })}>
            {t.views['accessibility-tree']}
          </LinkButton>
        )}
      </div>
    </div>
  );
}

function LastSteps({ test }: { test: number }) {
  const { get } = useRun();
  const steps = useLoad(
    async (signal) => {
      const load = (offset: number) =>
        get<Timeline>('/timeline', { test, lane: 'steps', offset, limit: STEPS_SHOWN }, signal);
      const first = await load(0);
      return (first.total > STEPS_SHOWN ? await load(first.total - STEPS_SHOWN) : first).items;
    },
    [test],
  );
  if (!steps.data?.length) return null;
  return (
    <Section title={t.lastSteps}>
      <div class="entry-links small">
        {steps.data.map((step) => (
          <a key={step.id} class={`tone-${toneOfEntry(step)}`} href={entryHref(step)} title={step.text}>
            <span class="grow truncate">{step.text}</span>
            {step.durationMs !== null && <span class="muted numeric">{formatDuration(step.durationMs)}</span>}
          </a>
        ))}
      </div>
    </Section>
  );
}
