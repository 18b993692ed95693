// One request, record, step or message in full.

import { AppWindow, ChevronRight, ListTree, ScrollText } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { path } from '../../lib/api';
import { formatCount, formatDuration } from '../../lib/format';
import { param } from '../../lib/router';
import type { EntryDetail, Exchange, HttpHeader, TimelineEntry } from '../../lib/schema';
import { Badge, Code, Facts, LinkButton, Loaded, Section } from '../../ui';
import { ALL_TESTS, entryHref, lineHref, tabHref, useItem, useRun } from '../run';
import { t } from '../strings';
import { formatJson } from './json';
import { KindIcon, nameOfKind, RequestLine } from './kinds';
import { ResponseBadge, toneOfEntry, toneOfLevel } from './marks';
import { formatMoment } from './moments';
import { Passages } from './passages';
import { Pane } from './split';

export function EntryPane({ id }: { id: string }) {
  const detail = useItem<EntryDetail>(path`/entries/${id}`);
  return <Loaded of={detail}>{(data) => <Detail key={data.entry.id} {...data} />}</Loaded>;
}

const isOnTimeline = () => param('tab') === 'timeline';

/** A request and its records are in different lanes, so the filters give way. */
function hrefOf(entry: TimelineEntry) {
  const test = param('test') === ALL_TESTS ? ALL_TESTS : (entry.test ?? ALL_TESTS);
  return isOnTimeline() ? tabHref('timeline', { test, entry: entry.id }) : entryHref(entry);
}

function Detail({ entry, passages, raw, exchange, request, tie }: EntryDetail) {
  const title = exchange ? (
    <>
      <ResponseBadge entry={entry} />
      <RequestLine entry={entry} />
    </>
  ) : (
    <>
      <KindIcon kind={entry.kind} />
      <span class="truncate">{entry.source ?? nameOfKind(entry.kind)}</span>
      {entry.level && entry.kind !== 'action' && <Badge tone={toneOfLevel(entry.level)}>{entry.level}</Badge>}
    </>
  );
  const isReworded =
    raw !== null &&
    raw.trim() !==
      passages
        .map(({ text }) => text)
        .join('\n')
        .trim();
  return (
    <Pane title={title}>
      {passages.length > 0 && <Passages passages={passages} />}
      <Facts
        rows={[
          ['URL', exchange && <span class="mono">{exchange.url}</span>],
          [t.failure, entry.failure === 'unanswered' ? t.unansweredWhy : entry.failure],
          [t.time, entry.at && <span class="numeric">{formatMoment(entry.at)}</span>],
          [t.duration, entry.durationMs !== null && formatDuration(entry.durationMs)],
        ]}
      />
      <Ways entry={entry} />
      {exchange && <ExchangeParts {...exchange} />}
      {request && tie && (
        <Section title={t.causedBy[tie]}>
          <div class="entry-links">
            <a href={hrefOf(request)}>
              <ResponseBadge entry={request} />
              <RequestLine entry={request} />
            </a>
          </div>
        </Section>
      )}
      {isReworded && (
        <Fold title={t.asLogged}>
          <Body text={raw} />
        </Fold>
      )}
    </Pane>
  );
}

function ExchangeParts(exchange: Exchange) {
  const { records, recordsOmitted, responseBody, bodyMissing, requestBody } = exchange;
  const hasBackend = useRun().logs.some((log) => !log.isOutput);
  return (
    <>
      <Section title={t.backendLines}>
        {records.length ? (
          <div class="entry-links">
            {records.map((record) => (
              <a key={record.id} class={`mono tone-${toneOfEntry(record)}`} href={hrefOf(record)}>
                <span class="clamp grow">{record.text}</span>
                {record.count > 1 && <Badge>×{formatCount(record.count)}</Badge>}
              </a>
            ))}
          </div>
        ) : (
          <p class="muted small">{hasBackend ? t.noBackendLines : t.noBackendLog}</p>
        )}
        {recordsOmitted > 0 && <p class="muted small">{t.recordsOmitted(formatCount(recordsOmitted))}</p>}
      </Section>
      {(responseBody || bodyMissing) && (
        <Section title={t.responseBody}>
          {responseBody ? <Body text={responseBody} /> : <p class="muted small">{bodyMissing}</p>}
        </Section>
      )}
      {requestBody && (
        <Section title={t.requestBody}>
          <Body text={requestBody} />
        </Section>
      )}
      <Headers title={t.responseHeaders} headers={exchange.responseHeaders} />
      <Headers title={t.requestHeaders} headers={exchange.requestHeaders} />
    </>
  );
}

function Body({ text }: { text: string }) {
  const json = formatJson(text);
  return <Code wrap text={json ?? text} language={json ? 'json' : /^\s*</.test(text) ? 'xml' : undefined} />;
}

function Headers({ title, headers }: { title: string; headers: HttpHeader[] }) {
  if (!headers.length) return null;
  return (
    <Fold title={title} isOpen>
      <dl class="headers mono">
        {headers.map(({ name, value }, index) => (
          <div key={index}>
            <dt>{name}</dt> <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Fold>
  );
}

function Fold({ title, isOpen, children }: { title: string; isOpen?: boolean; children: ComponentChildren }) {
  return (
    <details class="fold-section" open={isOpen}>
      <summary class="caption">
        <ChevronRight />
        {title}
      </summary>
      {children}
    </details>
  );
}

/** The same moment in the other tabs. */
function Ways({ entry }: { entry: TimelineEntry }) {
  const { snapshots } = useRun();
  const test = entry.test ?? ALL_TESTS;
  const at = entry.at && Math.ceil(entry.at + (entry.durationMs ?? 0));
  const ways = [
    snapshots > 0 &&
      at &&
      entry.kind !== 'output' && {
        icon: AppWindow,
        text: t.pageThen,
        href: tabHref('page', { test, view: 'dom', at }),
      },
    entry.id && entry.source && isOnTimeline() && { icon: ScrollText, text: t.showInLog, href: lineHref(entry.id) },
    entry.kind === 'log' &&
      !isOnTimeline() && {
        icon: ListTree,
        text: t.showInTimeline,
        href: tabHref('timeline', { test, entry: entry.id }),
      },
  ].filter((way) => !!way);
  if (!ways.length) return null;
  return (
    <div class="row">
      {ways.map(({ icon, text, href }) => (
        <LinkButton key={text} small icon={icon} href={href}>
          {text}
        </LinkButton>
      ))}
    </div>
  );
}
