import { Ban } from 'lucide-preact';
import { formatDuration } from '../lib/format';
import type { PluginReport, PluginTiming } from '../lib/schema';
import { Badge } from '../ui';
import { t } from './strings';

const BARS = 16;

export const formatMs = (ms: number) => (ms < 9.95 ? `${ms.toFixed(1)} ms` : formatDuration(ms));

export function medianWork(timings: PluginTiming[]) {
  return timings.map(({ workMs }) => workMs).toSorted((a, b) => a - b)[timings.length >> 1];
}

export function Marks({ plugin }: { plugin: PluginReport }) {
  return (
    <>
      {plugin.origin !== 'bundled' && (
        <Badge tone={plugin.origin ? 'accent' : 'warn'}>{t.origins[plugin.origin ?? 'missing']}</Badge>
      )}
      {!plugin.isLoaded && plugin.origin && <Badge>{t.notLoaded}</Badge>}
      {plugin.errors.length > 0 && <Badge tone="danger">{t.errorCount(plugin.errors.length)}</Badge>}
    </>
  );
}

export function GrantBadge({ grant: { name, isHeld } }: { grant: PluginReport['grants'][number] }) {
  return (
    <Badge tone={isHeld ? 'neutral' : 'warn'} title={isHeld ? t.meanings[name] : t.notGranted}>
      {!isHeld && <Ban />}
      {name}
      {!isHeld && <span class="visually-hidden">{t.notGranted}</span>}
    </Badge>
  );
}

/** Its work in each of the latest runs. */
export function Sparkline({ timings }: { timings: PluginTiming[] }) {
  const shown = timings.slice(-BARS);
  // A lone bar is always at full height, and looks like a rule.
  if (shown.length < 2) return null;
  const longest = Math.max(...shown.map(({ workMs }) => workMs), 0.001);
  return (
    <span class="sparkline" aria-hidden="true">
      {shown.map(({ runId, workMs, wasStopped }) => (
        <i
          key={runId}
          class={wasStopped ? 'tone-danger' : 'tone-accent'}
          style={{ height: `${(workMs / longest) * 100}%` }}
        />
      ))}
    </span>
  );
}
