import { ListTree } from 'lucide-preact';
import { formatCount, formatDuration } from '../../lib/format';
import { param, setParams } from '../../lib/router';
import type { Timeline, TimelineEntry } from '../../lib/schema';
import { Badge, Checkbox, common, Empty, Loaded } from '../../ui';
import { Segments, TestPicker } from '../parts/controls';
import { EntryPane } from '../parts/entry-pane';
import { KindIcon, RequestLine } from '../parts/kinds';
import { LongList } from '../parts/long-list';
import { ResponseBadge, toneOfEntry } from '../parts/marks';
import { formatOffset } from '../parts/moments';
import { Split } from '../parts/split';
import { useSource } from '../parts/windows';
import { oneOf, useChosenTest } from '../run';
import { t } from '../strings';
import './timeline.css';

const LANES = ['steps', 'network', 'console', 'backend'] as const;
const MOST_TICKS = 4;

export function TimelineTab() {
  const filter = { test: useChosenTest(), lane: oneOf('lane', LANES), problems: Boolean(param('problems')) };
  const chosen = /^\d+(-\d+)?$/.test(param('entry')) ? param('entry') : undefined;
  const timeline = useSource<Timeline>('/timeline', filter, chosen);
  return (
    <>
      <div class="run-toolbar">
        <TestPicker />
        <Segments
          label={t.lane}
          options={[{ value: '', label: t.lanes.all }, ...LANES.map((lane) => ({ value: lane, label: t.lanes[lane] }))]}
          value={filter.lane ?? ''}
          onChange={(lane) => setParams({ lane })}
        />
        <Checkbox label={t.onlyProblems} value={filter.problems} onChange={(problems) => setParams({ problems })} />
      </div>
      <Split detail={chosen && <EntryPane id={chosen} />} onClose={() => setParams({ entry: null })}>
        <Loaded of={timeline}>
          {(source) =>
            source.first.total ? (
              <>
                <Ruler span={source.first} />
                <LongList
                  label={t.tabs.timeline}
                  source={source}
                  rowHeight={30}
                  idOf={(entry: TimelineEntry) => entry.id ?? ''}
                  chosen={chosen}
                  onChoose={(entry) => setParams({ entry: entry.id })}
                >
                  {(entry) => <Row entry={entry} span={source.first} chosen={chosen} />}
                </LongList>
                {chosen && source.around === chosen && !source.first.around && <p class="list-foot">{t.notListed}</p>}
                {source.first.omitted > 0 && (
                  <p class="list-foot">{t.recordsOmitted(formatCount(source.first.omitted))}</p>
                )}
              </>
            ) : filter.lane || filter.problems ? (
              <Empty icon={ListTree} title={common.noMatch} />
            ) : (
              <Empty icon={ListTree} title={t.noTimeline}>
                {t.noTimelineWhy}
              </Empty>
            )
          }
        </Loaded>
      </Split>
    </>
  );
}

type Span = Pick<Timeline, 'start' | 'end'>;

const lengthOf = ({ start, end }: Span) => Math.max((end ?? 0) - (start ?? 0), 1);
const percent = (ms: number, span: Span) => `${(ms / lengthOf(span)) * 100}%`;

/** The roundest step that gives few enough ticks: decimal up to seconds, then as a clock counts. */
function tickStep(length: number) {
  const clock = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000);
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, ...clock];
  const day = 86_400_000;
  return steps.find((step) => length / step <= MOST_TICKS) ?? Math.ceil(length / MOST_TICKS / day) * day;
}

function Ruler({ span }: { span: Timeline }) {
  const step = tickStep(lengthOf(span));
  const count = span.start === null ? 0 : Math.ceil(lengthOf(span) / step);
  return (
    <div class="timeline-row timeline-ruler" aria-hidden="true">
      <span class="timeline-time">{t.time}</span>
      <span class="timeline-what">{t.entries(span.total)}</span>
      <span class="timeline-track">
        {Array.from({ length: count }, (_, tick) => (
          <span key={tick} style={{ left: percent(tick * step, span) }}>
            {tick ? formatDuration(tick * step).replace(/ 0 \w+$/, '') : 0}
          </span>
        ))}
      </span>
      <span class="timeline-took" />
    </div>
  );
}

function Row({ entry, span, chosen }: { entry: TimelineEntry; span: Span; chosen: string | undefined }) {
  const offset = entry.at === null ? null : entry.at - span.start!;
  const isRelated = chosen !== undefined && entry.causedBy === chosen;
  return (
    <div class={`timeline-row tone-${toneOfEntry(entry)}`} data-kind={entry.kind} data-related={isRelated || undefined}>
      <span class="timeline-time">{offset !== null && formatOffset(offset)}</span>
      <span class="timeline-what">
        <KindIcon kind={entry.kind} />
        {entry.kind === 'network' ? (
          <>
            <ResponseBadge entry={entry} />
            <RequestLine entry={entry} />
          </>
        ) : (
          <span class="timeline-text truncate">{entry.text}</span>
        )}
        {entry.count > 1 && <Badge>×{formatCount(entry.count)}</Badge>}
      </span>
      <span class="timeline-track">
        {offset !== null && (
          <i
            class={entry.durationMs === null ? 'timeline-dot' : 'timeline-bar'}
            style={{
              left: percent(offset, span),
              width: entry.durationMs === null ? undefined : percent(entry.durationMs, span),
            }}
          />
        )}
      </span>
      <span class="timeline-took">{entry.durationMs !== null && formatDuration(entry.durationMs)}</span>
    </div>
  );
}
