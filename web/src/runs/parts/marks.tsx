// The small signs of how a run, a test or a request ended.

import {
  Check,
  CircleCheck,
  CircleMinus,
  CircleQuestionMark,
  CircleX,
  Minus,
  Repeat2,
  TimerOff,
  X,
} from 'lucide-preact';
import { formatCount, formatDate } from '../../lib/format';
import type { LogLine, RunClue, RunHead, TestRow } from '../../lib/schema';
import { Badge, Spinner, type Tone } from '../../ui';
import { runHref } from '../run';
import { t } from '../strings';

type Level = NonNullable<LogLine['level']>;
type Outcome = TestRow['outcome'];

const HISTORY_SHOWN = 11;

export const titleOf = (run: RunHead) =>
  run.isDigest ? run.command.replace(/^digest ?/, '') || t.digest : run.command;

export function StatusBadge({ run: { status, isDigest } }: { run: RunHead }) {
  const tone = (
    { RUNNING: 'info', OK: 'ok', FAILED: 'danger', TIMEOUT: 'warn', KILLED: 'warn', UNKNOWN: 'warn' } as const
  )[status];
  const Icon = {
    RUNNING: Spinner,
    OK: Check,
    FAILED: X,
    TIMEOUT: TimerOff,
    KILLED: Minus,
    UNKNOWN: CircleQuestionMark,
  }[status];
  return (
    <Badge tone={tone}>
      <Icon />
      {isDigest && status === 'OK' ? t.noErrors : t.statuses[status]}
    </Badge>
  );
}

const LOOKS = {
  passed: ['ok', CircleCheck],
  failed: ['danger', CircleX],
  errored: ['danger', CircleX],
  interrupted: ['danger', CircleX],
  'timed-out': ['danger', TimerOff],
  flaky: ['warn', Repeat2],
  skipped: ['neutral', CircleMinus],
} as const;

export const toneOfOutcome = (outcome: Outcome): Tone => LOOKS[outcome][0];

export function OutcomeIcon({ outcome }: { outcome: Outcome }) {
  const [tone, Icon] = LOOKS[outcome];
  return (
    <span class={`outcome tone-${tone}`} role="img" aria-label={t.outcomes[outcome]} title={t.outcomes[outcome]}>
      <Icon />
    </span>
  );
}

export function Tally({ tests, spelt }: { tests: RunHead['tests']; spelt?: boolean }) {
  const count = (outcome: keyof NonNullable<typeof tests>) => tests?.[outcome] ?? 0;
  const outcomes = (['failed', 'flaky', 'passed', 'skipped'] as const).filter(count);
  if (!outcomes.length) return null;
  return (
    <span class="tally numeric">
      {outcomes.map((outcome) => (
        <span key={outcome}>
          <OutcomeIcon outcome={outcome} />
          {spelt ? t.tally(formatCount(count(outcome)), t.outcomes[outcome]) : formatCount(count(outcome))}
        </span>
      ))}
      {spelt && count('notRun') > 0 && <span>{t.tally(formatCount(count('notRun')), t.notRun)}</span>}
    </span>
  );
}

export function MarkBadge({ test: { mark } }: { test: TestRow }) {
  const tones = { 'newly failing': 'danger', 'newly fixed': 'ok', flaky: 'warn' } as const;
  return mark && <Badge tone={tones[mark]}>{t.marks[mark]}</Badge>;
}

/** A bar for each run, this one last. A failure is also taller, so that colour is not all that tells. */
export function History({ test }: { test: TestRow }) {
  const outcomes = [...test.history.slice(-HISTORY_SHOWN).map(({ outcome }) => outcome), test.outcome];
  const label = t.historyOf(outcomes.filter((outcome) => toneOfOutcome(outcome) === 'danger').length, outcomes.length);
  return (
    <span class="history" role="img" aria-label={label} title={label}>
      {outcomes.map((outcome, index) => (
        <i key={index} class={`tone-${toneOfOutcome(outcome)}`} />
      ))}
    </span>
  );
}

export function HistoryLinks({ test }: { test: TestRow }) {
  return (
    <div class="history-links">
      {test.history.map(({ runId, startedAt, outcome }, index) => (
        <a
          key={index}
          href={runHref(runId, { tab: 'tests', q: `"${test.name.replaceAll('"', '" "')}"` })}
          title={formatDate(startedAt)}
        >
          <OutcomeIcon outcome={outcome} />
          <span class="visually-hidden">{formatDate(startedAt)}</span>
        </a>
      ))}
      <span class="history-now">
        <OutcomeIcon outcome={test.outcome} />
        {t.thisRun}
      </span>
    </div>
  );
}

export const toneOfLevel = (level: Level | null): Tone =>
  level === 'ERROR' || level === 'FATAL' ? 'danger' : level === 'WARN' ? 'warn' : 'neutral';

export const toneOfEntry = (entry: RunClue['entry']): Tone => (entry.hasFailed ? 'danger' : toneOfLevel(entry.level));

export function ResponseBadge({ entry: { status, failure, hasFailed } }: Pick<RunClue, 'entry'>) {
  const tone = hasFailed ? 'danger' : status !== null && status < 300 ? 'ok' : 'neutral';
  const why = failure === 'unanswered' || failure === 'canceled' ? t[failure] : t.outcomes.failed;
  return (
    <Badge tone={tone} title={failure ?? undefined}>
      {status ?? why}
    </Badge>
  );
}
