import { BookOpen } from 'lucide-preact';
import { path } from '../lib/api';
import { href } from '../lib/router';
import type { Answer, KbHit, SessionEvent, ToolCall, ToolResult } from '../lib/schema';
import { onScreen } from '../lib/wording';
import { Card, Notice, Prose, Spinner } from '../ui';
import { isActive, partsOf, statusOf, type Part } from './events';
import { Markdown } from './markdown';
import { Evidence, Result } from './result';
import { t } from './strings';
import { Tool } from './tool';
import './conversation.css';

function Hits({ hits }: { hits: KbHit[] }) {
  return (
    <div class="hits">
      <p class="hits-title">
        <BookOpen />
        {t.knownIssues(hits.length)}
      </p>
      <ul class="plain-list">
        {hits.map((hit) => (
          <li key={hit.id}>
            <div class="grow">
              <a class="row-link clamp" href={href(path`/kb/${hit.id}`)}>
                <Prose text={hit.problem} />
              </a>
              <p class="muted small clamp">
                <Prose text={hit.rootCause} />
              </p>
            </div>
            <span class="muted small numeric above-link" title={t.score}>
              {hit.score.toFixed(2)}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Ending({ answer: { status, result, usage }, before }: { answer: Answer; before?: Part }) {
  if (status === 'aborted') return <Notice>{t.wasAborted}</Notice>;
  if (status === 'interrupted') return <Notice tone="warn">{t.wasInterrupted}</Notice>;
  if (!result) return null;
  // A plain reply is its own summary, and is on the page already.
  const said = before?.kind === 'text' && !before.isCutOff ? before.text.trim() : '';
  const isRepeat =
    said && !result.rootCause && (result.summary.endsWith(said) || said.includes(result.summary.slice(0, 500)));
  if (!isRepeat) return <Result result={result} usage={usage} />;
  // The checks of what it cites are not.
  if (result.evidence.length === 0) return null;
  return (
    <Card title={t.evidence}>
      <Evidence result={result} />
    </Card>
  );
}

const isShownAsResult = ({ call, result }: { call: ToolCall; result?: ToolResult }, next?: Part) =>
  call.name === 'conclude' &&
  !result?.skipped &&
  !result?.isError &&
  next?.kind === 'answer' &&
  next.answer.status === 'completed';

export function Transcript({ events }: { events: SessionEvent[] }) {
  const parts = partsOf(events);
  const status = statusOf(events);
  const isLive = status !== undefined && isActive(status);
  const lastAnswer = parts.findLastIndex((part) => part.kind === 'answer');

  function draw(part: Part, index: number) {
    switch (part.kind) {
      case 'message':
        return (
          <p key={part.id} class="message prewrap">
            <span class="visually-hidden">{t.you}: </span>
            <Prose text={part.text} />
          </p>
        );
      case 'hits':
        return <Hits key={part.id} hits={part.hits} />;
      case 'text':
        if (!part.isCutOff) return <Markdown key={part.id} text={part.text} />;
        return (
          <div key={part.id} class="cut-off stack tight">
            <Markdown text={part.text} />
            <p class="small">{t.cutOff}</p>
          </div>
        );
      case 'tool':
        if (isShownAsResult(part, parts[index + 1])) return null;
        return <Tool key={part.id} call={part.call} result={part.result} isLive={isLive && index > lastAnswer} />;
      case 'error':
        return (
          <Notice key={part.id} tone="danger">
            {onScreen(part.message)}
          </Notice>
        );
      case 'answer':
        return <Ending key={part.id} answer={part.answer} before={parts[index - 1]} />;
    }
  }

  return (
    <section class="transcript" aria-label={t.transcript}>
      {parts.map(draw)}
      {isLive && (
        <p class="row muted">
          <Spinner />
          {status === 'queued' ? t.waiting : t.working}
        </p>
      )}
    </section>
  );
}
