import { AppWindow, ListTree, SearchX } from 'lucide-preact';
import { path, type List } from '../../lib/api';
import { formatDuration } from '../../lib/format';
import { param, setParams } from '../../lib/router';
import type { TestDetail, TestRow } from '../../lib/schema';
import { Code, common, Empty, Facts, LinkButton, Loaded, SearchField, Section } from '../../ui';
import { Segments } from '../parts/controls';
import { LongList } from '../parts/long-list';
import { History, HistoryLinks, MarkBadge, OutcomeIcon } from '../parts/marks';
import { Passages } from '../parts/passages';
import { Pane, Split } from '../parts/split';
import { useSource } from '../parts/windows';
import { numberParam, oneOf, tabHref, useItem, useRun } from '../run';
import { t } from '../strings';

const MARKS = ['newly failing', 'flaky'] as const;

export function TestsTab() {
  const filter = { q: param('q'), failed: Boolean(param('failed')), mark: oneOf('mark', MARKS) };
  const chosen = numberParam('test');
  const tests = useSource<List<TestRow>>('/tests', filter, chosen);
  return (
    <>
      <div class="run-toolbar">
        <SearchField label={t.searchTests} value={filter.q} onChange={(q) => setParams({ q })} />
        <Segments
          label={t.show}
          options={[
            { value: '', label: t.lanes.all },
            { value: 'failed', label: t.statuses.FAILED },
            ...MARKS.map((mark) => ({ value: mark, label: t.marks[mark] })),
          ]}
          value={filter.mark ?? (filter.failed ? 'failed' : '')}
          onChange={(shown) => setParams({ failed: shown === 'failed', mark: shown !== 'failed' && shown })}
        />
      </div>
      <Split
        wideDetail
        detail={chosen !== undefined && <TestPane number={chosen} />}
        onClose={() => setParams({ test: null })}
      >
        <Loaded of={tests}>
          {(source) =>
            source.first.total ? (
              <LongList
                label={t.tabs.tests}
                source={source}
                rowHeight={56}
                idOf={(test: TestRow) => String(test.number)}
                chosen={chosen?.toString()}
                onChoose={(test) => setParams({ test: test.number })}
              >
                {(test) => <Row test={test} />}
              </LongList>
            ) : (
              <Empty icon={SearchX} title={common.noMatch} />
            )
          }
        </Loaded>
      </Split>
    </>
  );
}

function Row({ test }: { test: TestRow }) {
  return (
    <div class="test-row">
      <OutcomeIcon outcome={test.outcome} />
      <div class="grow">
        <div class="truncate test-name">{test.name}</div>
        <div class="test-gist">
          <MarkBadge test={test} />
          <span class="truncate muted small">
            {[test.project, test.error || test.file].filter(Boolean).join(' · ')}
          </span>
        </div>
      </div>
      {test.history.length > 0 && <History test={test} />}
      <span class="test-duration muted small numeric">{formatDuration(test.durationMs)}</span>
    </div>
  );
}

function TestPane({ number }: { number: number }) {
  const { hasTimeline, snapshots } = useRun();
  const detail = useItem<TestDetail>(path`/tests/${number}`);
  return (
    <Loaded of={detail}>
      {({ test, phase, error, output }) => (
        <Pane
          key={test.number}
          title={
            <>
              <OutcomeIcon outcome={test.outcome} />
              <span class="clamp">{test.name}</span>
              <MarkBadge test={test} />
            </>
          }
        >
          <Facts
            rows={[
              [t.file, test.file && <span class="mono">{test.file}</span>],
              [t.project, test.project],
              [t.duration, formatDuration(test.durationMs)],
              [t.phase, phase],
              [t.history, test.history.length ? <HistoryLinks test={test} /> : t.noHistory],
            ]}
          />
          <div class="row">
            {hasTimeline && (
              <LinkButton small icon={ListTree} href={tabHref('timeline', { test: test.number })}>
                {t.tabs.timeline}
              </LinkButton>
            )}
            {snapshots > 0 && (
              <LinkButton small icon={AppWindow} href={tabHref('page', { test: test.number })}>
                {t.tabs.page}
              </LinkButton>
            )}
          </div>
          {error.length > 0 && <Passages passages={error} />}
          {output && (
            <Section title={t.kinds['test-output']}>
              <Code wrap text={output} />
            </Section>
          )}
        </Pane>
      )}
    </Loaded>
  );
}
