import { Pause, Play } from 'lucide-preact';
import { useEffect, useState } from 'preact/hooks';
import type { SessionEvent } from '../lib/schema';
import { useScrollToEnd } from '../conversation/scroll';
import { Transcript } from '../conversation/transcript';
import { formatDuration } from '../lib/format';
import { Button } from '../ui';
import { t } from './strings';

/** Events keep their own pace, within these bounds: a test that ran for minutes is not waited for. */
const SHORTEST_GAP_MS = 30;
const LONGEST_GAP_MS = 1200;
const SPEEDS = [1, 4, 16];

export function Player({ events }: { events: SessionEvent[] }) {
  // With no position, everything is shown, including what is yet to come.
  const [position, setPosition] = useState<number>();
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const shown = position ?? events.length;
  useScrollToEnd(isPlaying ? shown : undefined);

  function seek(count: number) {
    setPosition(count < events.length ? count : undefined);
    if (count >= events.length) setPlaying(false);
  }

  useEffect(() => {
    if (!isPlaying) return;
    const gap = (events[shown]?.at ?? 0) - (events[shown - 1]?.at ?? 0);
    const timer = setTimeout(() => seek(shown + 1), Math.min(Math.max(gap, SHORTEST_GAP_MS), LONGEST_GAP_MS) / speed);
    return () => clearTimeout(timer);
  }, [isPlaying, shown, speed]);

  function toggle() {
    setPlaying(!isPlaying);
    if (position === undefined) seek(1);
  }

  const elapsed = (events[shown - 1]?.at ?? 0) - (events[0]?.at ?? 0);
  return (
    <div class="stack">
      <div class="player card">
        <Button small icon={isPlaying ? Pause : Play} onClick={toggle}>
          {isPlaying ? t.pause : position === undefined ? t.replay : t.resume}
        </Button>
        <input
          type="range"
          class="grow"
          min={1}
          max={events.length}
          value={shown}
          aria-label={t.position}
          aria-valuetext={t.step(shown, events.length)}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
        />
        <span class="player-time muted small numeric">{formatDuration(Math.max(elapsed, 0))}</span>
        <Button
          small
          variant="ghost"
          label={t.speed(speed)}
          onClick={() => setSpeed(SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length]!)}
        >
          {speed}×
        </Button>
      </div>
      <Transcript events={events.slice(0, shown)} />
    </div>
  );
}
