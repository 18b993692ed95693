import { FileX } from 'lucide-preact';
import { may } from '../../lib/caller';
import { formatBytes, formatCount } from '../../lib/format';
import { useLoad } from '../../lib/load';
import { path } from '../../lib/api';
import { href, hrefWith, param, setParams } from '../../lib/router';
import type { TokenReport } from '../../lib/schema';
import { Card, Code, CopyButton, Dialog, Empty, Facts, Loaded, Table } from '../../ui';
import { Segments } from '../parts/controls';
import { formatJson } from '../parts/json';
import { KindIcon } from '../parts/kinds';
import { useRun } from '../run';
import { t } from '../strings';
import './summary.css';

export function SummaryTab() {
  const { get } = useRun();
  const report = useLoad((signal) => get<TokenReport>('/tokens', {}, signal), []);
  return (
    <Loaded of={report}>
      {(data) =>
        data.summary ? (
          <div class="summary-tab">
            <Reply text={data.summary} />
            <div class="stack">
              <Tokens {...data} />
              {data.filters.length > 0 && <Filters filters={data.filters} />}
              <About />
            </div>
          </div>
        ) : (
          <Card flush>
            <Empty icon={FileX} title={t.noSummary} />
          </Card>
        )
      }
    </Loaded>
  );
}

function Reply({ text }: { text: string }) {
  const isExact = param('as') === 'sent';
  const choice = (
    <Segments
      label={t.view}
      options={[
        { value: '', label: t.indented },
        { value: 'sent', label: t.asSent },
      ]}
      value={isExact ? 'sent' : ''}
      onChange={(as) => setParams({ as })}
    />
  );
  return (
    <Card flush title={t.modelGot} actions={choice}>
      <div class="summary-reply">
        <Code wrap language="json" text={isExact ? text : (formatJson(text) ?? text)} />
      </div>
    </Card>
  );
}

function Tokens({ summaryTokens, raw }: TokenReport) {
  const total = raw.reduce((sum, { tokens }) => sum + tokens, 0);
  const about = (isEstimate: boolean, tokens: number) => `${isEstimate ? '≈ ' : ''}${formatCount(tokens)}`;
  const isEstimate = raw.some((part) => part.isEstimate);
  const bar = (tokens: number) => ({ width: `${(tokens / Math.max(total, summaryTokens)) * 100}%` });
  const ratio = total / summaryTokens;
  return (
    <Card title={t.tokens} description={ratio >= 2 && t.timesSmaller(formatCount(Math.round(ratio)))}>
      <dl class="token-bars">
        <div class="token-total tone-accent">
          <dt>{t.tabs.summary}</dt>
          <dd>
            {formatCount(summaryTokens)}
            <i style={bar(summaryTokens)} />
          </dd>
        </div>
        <div class="token-total">
          <dt>{t.rawEvidence}</dt>
          <dd>
            {about(isEstimate, total)}
            <i style={bar(total)} />
          </dd>
        </div>
        {raw
          .toSorted((a, b) => b.tokens - a.tokens)
          .map((part) => (
            <div key={part.part} title={formatBytes(part.bytes)}>
              <dt>{t.parts[part.part]}</dt>
              <dd>
                {about(part.isEstimate, part.tokens)}
                <i style={bar(part.tokens)} />
              </dd>
            </div>
          ))}
      </dl>
      <p class="muted small">
        {t.tokensCounted} {isEstimate && t.tokensEstimated}
      </p>
    </Card>
  );
}

type Step = TokenReport['filters'][number];

function Filters({ filters }: Pick<TokenReport, 'filters'>) {
  const opened = filters.find(({ filter, dropped }) => filter === param('dropped') && dropped > 0);
  const count = (name: keyof typeof t.steps, step: Step) =>
    name === 'dropped' && step.dropped > 0 ? (
      <a
        class="dropped-link"
        href={hrefWith({ dropped: step.filter })}
        aria-label={t.droppedBy(step.filter, step.dropped)}
      >
        {formatCount(step.dropped)}
      </a>
    ) : (
      formatCount(step[name])
    );
  const counts = (['received', 'folded', 'dropped', 'kept'] as const).map((name) => ({
    header: t.steps[name],
    class: name === 'received' ? 'end numeric wide-only' : 'end numeric',
    cell: (step: Step) => count(name, step),
  }));
  const name = {
    header: t.filter,
    class: 'main',
    cell: ({ filter }: Step) => filter,
  };
  return (
    <Card flush title={t.howChosen}>
      <Table label={t.howChosen} columns={[name, ...counts]} rows={filters} rowKey={({ filter }) => filter} />
      {opened && <Dropped {...opened} />}
    </Card>
  );
}

function Dropped({ filter, dropped, droppedItems }: Step) {
  return (
    <Dialog title={t.droppedBy(filter, dropped)} onClose={() => setParams({ dropped: null })}>
      <div class="stack">
        <ul class="dropped plain-list" tabIndex={0} aria-label={t.steps.dropped}>
          {droppedItems.map(({ kind, text }, index) => (
            <li key={index}>
              <KindIcon kind={kind} />
              <code class="prewrap">{text}</code>
            </li>
          ))}
        </ul>
        {dropped > droppedItems.length && (
          <p class="muted small">{t.droppedBeyond(formatCount(dropped - droppedItems.length))}</p>
        )}
        {may('read all') && <a href={href(path`/plugins/${filter}`)}>{t.aboutPlugin(filter)}</a>}
      </div>
    </Dialog>
  );
}

function About() {
  const { run } = useRun();
  const id = (
    <span class="mono">
      {run.id} <CopyButton text={run.id} />
    </span>
  );
  return (
    <Card title={t.run}>
      <Facts
        rows={[
          ['ID', id],
          [
            t.command,
            <span key="command" class="mono prewrap">
              {run.command}
            </span>,
          ],
          [
            t.folder,
            <span key="folder" class="mono">
              {run.cwd}
            </span>,
          ],
        ]}
      />
    </Card>
  );
}
