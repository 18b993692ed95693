import type { LogLine } from '../../lib/schema';
import { toneOfLevel } from '../parts/marks';
import { formatClock } from '../parts/moments';

/** Of a long text before the first match, these stay, so that the match is in view. */
const [START_KEPT, END_KEPT] = [40, 30];

interface Props {
  line: LogLine;
  digits: number;
  search: string;
  isRaw: boolean;
}

export function Line({ line: { line, level, at, text, worded }, digits, search, isRaw }: Props) {
  const pattern = search && new RegExp(`(${search.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')})`, 'iu');
  const isWorded = !isRaw && worded !== null && (!pattern || pattern.test(worded));
  const shown = isWorded ? worded : text;
  const [start = '', ...rest] = pattern ? shown.split(pattern) : [shown];
  const isCut = !isRaw && rest.length > 0 && start.length > START_KEPT + END_KEPT + 30;
  return (
    <div class={`log-line mono tone-${toneOfLevel(level)}`}>
      <span class="log-number" style={{ '--digits': digits }}>
        {line}
      </span>
      <span class="log-text">
        {isWorded && at !== null && <span class="muted wide-only">{formatClock(at)} </span>}
        {isCut ? `${start.slice(0, START_KEPT)} … ${start.slice(-END_KEPT)}` : start}
        {rest.map((part, index) => (index % 2 ? part : <mark key={index}>{part}</mark>))}
      </span>
    </div>
  );
}
