import { ScrollText, SearchX } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { path, type List } from '../../lib/api';
import { formatBytes, formatCount } from '../../lib/format';
import { param, setParams } from '../../lib/router';
import type { LogLine, LogSource } from '../../lib/schema';
import { Button, Card, Checkbox, common, Empty, Loaded, SearchField, Select, Spinner, toast } from '../../ui';
import { EntryPane } from '../parts/entry-pane';
import { LongList } from '../parts/long-list';
import { Split } from '../parts/split';
import { useSource } from '../parts/windows';
import { numberParam, oneOf, useRun } from '../run';
import { t } from '../strings';
import { Line } from './log-line';
import './logs.css';

const LEVELS = ['DEBUG', 'INFO', 'WARN', 'ERROR'] as const;

export function LogsTab() {
  const { logs } = useRun();
  const filled = logs.map((log, number) => ({ ...log, number })).filter(({ lines }) => lines > 0);
  const log =
    filled.find(({ number }) => number === numberParam('log')) ??
    filled.find(({ isOutput, isBeforeRun }) => !isOutput && !isBeforeRun) ??
    filled[0];
  if (!log) {
    return (
      <Card flush>
        <Empty icon={ScrollText} title={t.noLogs}>
          {t.noBackendLog}
        </Empty>
      </Card>
    );
  }
  return <Log log={log} logs={filled} />;
}

type Numbered = LogSource & { number: number };

function Log({ log, logs }: { log: Numbered; logs: Numbered[] }) {
  const part = path`/logs/${log.number}`;
  const filter = { q: param('q'), level: oneOf('level', LEVELS) };
  const line = numberParam('line');
  const lines = useSource<List<LogLine>>(part, filter, line);
  const isFiltered = Boolean(filter.q || filter.level);
  const isRaw = Boolean(param('raw'));
  const clear = () => setParams({ q: null, level: null });
  const nameOf = ({ name, isBeforeRun }: LogSource) => (isBeforeRun ? t.beforeRun(name) : name);

  return (
    <>
      <div class="run-toolbar">
        {logs.length > 1 && (
          <div class="picker picker-short">
            <Select
              hideLabel
              label={t.log}
              options={logs.map((other) => ({ value: String(other.number), label: nameOf(other) }))}
              value={String(log.number)}
              onChange={(number) => setParams({ log: number, line: null })}
            />
          </div>
        )}
        <SearchField label={t.searchLog} value={filter.q} onChange={(q) => setParams({ q })} />
        <Select
          hideLabel
          label={t.level}
          options={[
            { value: '', label: t.allLevels },
            ...LEVELS.map((level) => ({ value: level, label: t.andAbove(level) })),
          ]}
          value={filter.level ?? ''}
          onChange={(level) => setParams({ level })}
        />
        <GoToLine log={log} />
        {lines.data?.first.items.some(({ worded }) => worded) && (
          <Checkbox label={t.raw} value={isRaw} onChange={(raw) => setParams({ raw })} />
        )}
      </div>
      <Split
        detail={line !== undefined && <EntryPane id={`${log.number}-${line}`} />}
        onClose={() => setParams({ line: null })}
      >
        <Loaded of={lines}>
          {(source) => (
            <>
              <div class="log-head">
                <span class="grow truncate" role="status">
                  {isFiltered && !lines.isLoading
                    ? t.matchingLines(formatCount(source.first.total), log.lines)
                    : t.lines(log.lines)}
                  <span class="wide-only"> · {[formatBytes(log.bytes), log.parser].filter(Boolean).join(' · ')}</span>
                </span>
                {lines.isLoading && <Spinner />}
                {isFiltered && line !== undefined && (
                  <Button small variant="ghost" onClick={clear}>
                    {t.showInContext}
                  </Button>
                )}
              </div>
              {source.first.total ? (
                <LongList
                  label={nameOf(log)}
                  source={source}
                  rowHeight={22}
                  idOf={(shown: LogLine) => String(shown.line)}
                  chosen={line?.toString()}
                  onChoose={(shown) => setParams({ log: log.number, line: shown.line })}
                >
                  {(shown) => <Line line={shown} digits={String(log.lines).length} search={filter.q} isRaw={isRaw} />}
                </LongList>
              ) : (
                <Empty
                  icon={SearchX}
                  title={common.noMatch}
                  action={<Button onClick={clear}>{common.clearFilters}</Button>}
                >
                  {filter.q && t.searchIsRaw}
                </Empty>
              )}
            </>
          )}
        </Loaded>
      </Split>
    </>
  );
}

function GoToLine({ log }: { log: Numbered }) {
  const { get } = useRun();
  const [wanted, setWanted] = useState('');
  // The line may be blank or past the end, and then the service knows the nearest.
  async function go(event: Event) {
    event.preventDefault();
    const digits = wanted.replace(/\D/g, '');
    if (!digits) return;
    const around = Math.min(Number(digits), log.lines);
    const { items } = await get<List<LogLine>>(path`/logs/${log.number}`, { around, limit: 1 });
    setParams({ log: log.number, line: items[0]?.line, q: null, level: null });
  }
  return (
    <form class="log-go" onSubmit={(event) => go(event).catch(toast.error)}>
      <input
        class="input"
        inputMode="numeric"
        enterKeyHint="go"
        aria-label={t.goToLine}
        placeholder={t.goToLine}
        value={wanted}
        onInput={(event) => setWanted(event.currentTarget.value)}
      />
    </form>
  );
}
