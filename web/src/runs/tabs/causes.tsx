import { ArrowRight, BookCheck, CircleCheck, ScrollText, SearchX, Users } from 'lucide-preact';
import { path } from '../../lib/api';
import { may } from '../../lib/caller';
import { href } from '../../lib/router';
import type { RunCause } from '../../lib/schema';
import { Badge, Card, Empty, Facts, LinkButton, Notice } from '../../ui';
import { KindIcon } from '../parts/kinds';
import { Passages } from '../parts/passages';
import { tabHref, useRun } from '../run';
import { t } from '../strings';
import { CauseSide } from './cause-side';
import { Clues } from './clues';
import { Suspects } from './suspects';
import './causes.css';

export function CausesTab() {
  const { run, causes, otherFailures, otherClues, warnings } = useRun();
  const toLogs = (
    <LinkButton icon={ScrollText} href={tabHref('logs')}>
      {t.openLogs}
    </LinkButton>
  );
  return (
    <>
      {run.reason && (
        <Notice tone="warn">
          <strong>{run.status === 'UNKNOWN' ? t.whyUnknown : t.whyStatus}</strong>
          <p>{run.reason}</p>
        </Notice>
      )}
      {otherFailures > 0 && (
        <Notice
          action={
            <LinkButton small href={run.listedTests ? tabHref('tests', { failed: true }) : tabHref('logs')}>
              {run.listedTests ? t.allFailedTests : t.openLogs}
            </LinkButton>
          }
        >
          {t.otherFailures(otherFailures)}
        </Notice>
      )}
      {causes.map((cause, index) => (
        <CauseCard key={index} cause={cause} number={index + 1} />
      ))}
      {otherClues.length > 0 && (
        <Card title={causes.length ? t.otherEvidence : t.standsOut}>
          <Clues clues={otherClues} />
        </Card>
      )}
      {!causes.length && !otherClues.length && run.status !== 'UNKNOWN' && (
        <Card flush>
          {run.status === 'OK' ? (
            <Empty icon={CircleCheck} title={t.nothingFailed} action={toLogs} />
          ) : (
            <Empty icon={SearchX} title={t.noCause} action={toLogs}>
              {t.noCauseWhy}
            </Empty>
          )}
        </Card>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn">
          <strong>{t.warnings}</strong>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Notice>
      )}
    </>
  );
}

/** A headline starts with its test's name, which the card shows elsewhere. */
function titleOf({ headline, tests }: RunCause) {
  const test = tests.find(({ name }) => headline.startsWith(`${name}: `));
  return test ? headline.slice(test.name.length + 2) : headline;
}

function CauseCard({ cause, number }: { cause: RunCause; number: number }) {
  const { run, causes } = useRun();
  const { tests, clues, error, knownIssues } = cause;
  const hasSource =
    cause.suspects.length > 0 ||
    clues.some(({ passages }) => passages.some(({ frames }) => frames.some(({ source }) => source)));
  return (
    <article class="card cause">
      <header>
        <Badge tone="danger">{causes.length > 1 ? t.causeNumber(number) : t.cause}</Badge>
        <h2 class="clamp">{titleOf(cause)}</h2>
        {cause.hasFingerprint && may('administer') && (
          <a class="clue-link" href={href('/kb', { run: run.id, cause: number })}>
            {t.tieEntry} <ArrowRight />
          </a>
        )}
      </header>
      <div class="cause-body">
        <div class="stack">
          {cause.team && (
            <p class="cause-team">
              <Users />
              <span>
                <strong>{t.teamHistory}</strong> {cause.team}
              </span>
            </p>
          )}
          {knownIssues.map((issue) => (
            <KnownIssue key={issue.id} issue={issue} />
          ))}
          <Clues clues={clues}>
            {error.length > 0 && (
              <li class="clue tone-danger">
                <div class="clue-head">
                  <KindIcon kind="problem" />
                  <h3>{tests.length ? t.howTestFailed : t.kinds.problem}</h3>
                </div>
                <Passages passages={error} folded={hasSource} />
              </li>
            )}
            <Suspects cause={cause} />
          </Clues>
        </div>
        {tests[0] && <CauseSide cause={cause} first={tests[0]} />}
      </div>
    </article>
  );
}

function KnownIssue({ issue }: { issue: RunCause['knownIssues'][number] }) {
  return (
    <div class="known-issue stack tight">
      <div class="row">
        <BookCheck />
        <h3>{t.knownIssue}</h3>
        {issue.confirmed && <Badge tone="ok">{t.confirmed}</Badge>}
        <a class="clue-link" href={href(path`/kb/${issue.id}`)}>
          {t.openEntry} <ArrowRight />
        </a>
      </div>
      <Facts
        rows={[
          [t.rootCause, issue.rootCause],
          [t.fix, issue.fix],
        ]}
      />
    </div>
  );
}
