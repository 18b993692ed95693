import { ArrowRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { formatCount } from '../../lib/format';
import type { RunClue } from '../../lib/schema';
import { Badge } from '../../ui';
import { KindIcon, nameOfKind, RequestLine } from '../parts/kinds';
import { ResponseBadge, toneOfEntry } from '../parts/marks';
import { Passages } from '../parts/passages';
import { entryHref } from '../run';
import { t } from '../strings';

export function Clues({ clues, children }: { clues: RunClue[]; children?: ComponentChildren }) {
  return (
    <ol class="clues plain-list">
      {groupRecords(joinOutput(clues)).map((group, index) =>
        group.length > 1 ? <Records key={index} clues={group} /> : <Single key={index} {...group[0]!} />,
      )}
      {children}
    </ol>
  );
}

/** The lines of a program's output read as one text. */
function joinOutput(clues: RunClue[]): RunClue[] {
  const joined: RunClue[] = [];
  for (const clue of clues) {
    const last = joined.at(-1);
    if (last?.entry.kind !== 'output' || clue.entry.kind !== 'output' || last.entry.source !== clue.entry.source) {
      joined.push({ entry: clue.entry, passages: clue.passages.map((passage) => ({ ...passage })) });
      continue;
    }
    if (toneOfEntry(last.entry) !== 'danger' && toneOfEntry(clue.entry) === 'danger') last.entry = clue.entry;
    for (const { text, frames } of clue.passages) {
      const end = last.passages.at(-1);
      if (!end || (end.frames.length && text)) last.passages.push({ text, frames });
      else
        Object.assign(end, { text: [end.text, text].filter(Boolean).join('\n'), frames: [...end.frames, ...frames] });
    }
  }
  return joined;
}

/** Neighbouring records of one log that have no stack read as one list. */
function groupRecords(clues: RunClue[]): RunClue[][] {
  const isBrief = ({ entry, passages }: RunClue) =>
    entry.kind === 'log' && passages.every(({ frames }) => !frames.length);
  const groups: RunClue[][] = [];
  for (const clue of clues) {
    const first = groups.at(-1)?.[0];
    if (first && isBrief(first) && isBrief(clue) && first.entry.source === clue.entry.source) groups.at(-1)!.push(clue);
    else groups.push([clue]);
  }
  return groups;
}

const Repeats = ({ count }: { count: number }) => (count > 1 ? <Badge>×{formatCount(count)}</Badge> : null);

function Single({ entry, passages }: RunClue) {
  return (
    <li class={`clue tone-${toneOfEntry(entry)}`}>
      <div class="clue-head">
        <KindIcon kind={entry.kind} />
        <h3>{nameOfKind(entry.kind)}</h3>
        {entry.kind === 'network' && <ResponseBadge entry={entry} />}
        {entry.kind === 'network' ? (
          <RequestLine entry={entry} />
        ) : (
          <span class="muted small truncate">{entry.source}</span>
        )}
        {entry.kind !== 'output' && <Repeats count={entry.count} />}
        {entry.id !== null && (
          <a class="clue-link" href={entryHref(entry)}>
            {t.details} <ArrowRight />
          </a>
        )}
      </div>
      {passages.length > 0 && <Passages passages={passages} />}
    </li>
  );
}

function Records({ clues }: { clues: RunClue[] }) {
  const { entry: first } = clues[0]!;
  return (
    <li class={`clue tone-${toneOfEntry(first)}`}>
      <div class="clue-head">
        <KindIcon kind={first.kind} />
        <h3>{t.logRecords}</h3>
        <span class="muted small truncate">{first.source}</span>
      </div>
      <div class="entry-links">
        {clues.map(({ entry, passages }, index) => (
          <a key={index} class={`mono tone-${toneOfEntry(entry)}`} href={entryHref(entry)}>
            <span class="grow prewrap">{passages[0]?.text}</span>
            <Repeats count={entry.count} />
          </a>
        ))}
      </div>
    </li>
  );
}
