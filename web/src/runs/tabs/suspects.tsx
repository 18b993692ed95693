// The functions that a cause's tests ran and that may hold the bug, with their values beside the lines.

import { ChevronRight, Crosshair, FileDiff } from 'lucide-preact';
import type { RunCause, RunSuspect } from '../../lib/schema';
import { Highlighted } from '../../ui';
import { t } from '../strings';
import '../parts/passages.css';
import './suspects.css';

const OPENED = 2;

export function Suspects({ cause: { changes, suspects } }: { cause: RunCause }) {
  return (
    <>
      {changes.length > 0 && (
        <li class="clue tone-warn">
          <div class="clue-head">
            <span class="kind-icon">
              <FileDiff />
            </span>
            <h3>{t.editsThatRan}</h3>
          </div>
          {changes.map(({ file, line, lines }) => (
            <div key={`${file}:${line}`} class="passages passage">
              <div class="frame-head mono">
                {file}:{line}
              </div>
              <pre class="prewrap change" tabIndex={0}>
                {lines.map((text, index) => (
                  <span key={index} data-sign={text[0]}>
                    {text}
                  </span>
                ))}
              </pre>
            </div>
          ))}
        </li>
      )}
      {suspects.length > 0 && (
        <li class="clue tone-accent">
          <div class="clue-head">
            <span class="kind-icon">
              <Crosshair />
            </span>
            <h3>{t.suspects}</h3>
          </div>
          <div class="passages passage">
            {suspects.map((suspect, index) => (
              <Suspect key={suspect.rank} suspect={suspect} isOpen={index < OPENED} />
            ))}
          </div>
        </li>
      )}
    </>
  );
}

function Suspect({ suspect, isOpen }: { suspect: RunSuspect; isOpen: boolean }) {
  const { rank, file, line, why, source } = suspect;
  const indent = Math.min(...source.filter(({ text }) => text).map(({ text }) => text.search(/\S/)));
  return (
    <details class="frame suspect" open={isOpen}>
      <summary class="frame-head">
        <ChevronRight />
        <span class="grow mono">
          {rank}. <strong>{suspect.function}</strong>{' '}
          <span class="muted">
            {file}:{line}
          </span>
        </span>
        <span class="muted small">{why}</span>
      </summary>
      <pre class="source prewrap">
        <code>
          {source.map(({ number, text, hasRun, values }, index) => (
            <span
              key={number}
              class="source-line"
              data-line={number}
              data-ran={hasRun || undefined}
              data-after-gap={(index > 0 && source[index - 1]!.number < number - 1) || undefined}
              aria-current={number === line || undefined}
            >
              <Highlighted text={text.slice(indent)} language={file} />
              {values.map((value) => (
                <mark key={value}>{value}</mark>
              ))}
              {'\n'}
            </span>
          ))}
        </code>
      </pre>
    </details>
  );
}
