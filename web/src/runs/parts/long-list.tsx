import type { ComponentChildren, TargetedKeyboardEvent } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../lib/api';
import { Button, common, Notice } from '../../ui';
import { useScrolling } from './scrolling';
import { useWindows, type Source, type Window } from './windows';
import './long-list.css';

const ROWS_BEYOND_VIEW = 20;
/** A key that is held down passes rows whose details nobody wants. */
const CHOOSE_AFTER_MS = 120;

interface Props<T> {
  label: string;
  source: Source<Window<T>>;
  rowHeight: number;
  idOf: (item: T) => string;
  chosen: string | undefined;
  onChoose: (item: T) => void;
  children: (item: T) => ComponentChildren;
}

/** A list of any length, of which only the rows in view are loaded and drawn. */
export const LongList = <T,>(props: Props<T>) => <Rows key={props.source.key} {...props} />;

function Rows<T>({ label, source, rowHeight, idOf, chosen, onChoose, children }: Props<T>) {
  const { total } = source.first;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { top, scrollTop, viewHeight, height, scrollTo } = useScrolling(scroller, total * rowHeight);
  const from = Math.max(Math.floor(top / rowHeight) - ROWS_BEYOND_VIEW, 0);
  const to = Math.min(Math.ceil((top + viewHeight) / rowHeight) + ROWS_BEYOND_VIEW, total - 1);
  const windows = useWindows(source, from, to);

  /** Where the keys have moved to, until that row is chosen. */
  const [aim, setAim] = useState<number>();
  const chosenIndex =
    chosen === undefined ? undefined : windows.indexOf((item) => idOf(item) === windows.rowIdOf(chosen));
  const cursor = aim ?? chosenIndex;
  const aimedAt = aim === undefined ? undefined : windows.at(aim);

  useEffect(() => {
    if (!aimedAt) return;
    const timer = setTimeout(() => choose(aimedAt), CHOOSE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [aimedAt]);

  useEffect(() => {
    if (chosen === undefined || chosenIndex !== undefined) return;
    const controller = new AbortController();
    void windows.fetch({ around: chosen }, controller.signal);
    return () => controller.abort();
  }, [chosen]);

  const revealed = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    if (chosenIndex === undefined || revealed.current === chosen) return;
    revealed.current = chosen;
    const [start, view] = [chosenIndex * rowHeight, scroller.current!.clientHeight];
    if (start < top || start + 3 * rowHeight > top + view)
      scrollTo(start - Math.floor(view / 2 / rowHeight) * rowHeight);
  }, [chosen, chosenIndex]);

  function choose(item: T) {
    revealed.current = idOf(item);
    onChoose(item);
    setAim(undefined);
  }

  function move(event: TargetedKeyboardEvent<HTMLElement>) {
    const page = Math.max(Math.floor(viewHeight / rowHeight) - 1, 1);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Enter: 0, Home: -total, End: total }[
      event.key
    ];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    const start = cursor ?? Math.ceil(top / rowHeight) - Number(step === 1);
    const index = Math.min(Math.max(start + step, 0), total - 1);
    setAim(index);
    scrollTo(Math.min(Math.max(top, (index + 1) * rowHeight - viewHeight), index * rowHeight));
  }

  function row(index: number) {
    const item = windows.at(index);
    return (
      <div
        key={index}
        id={`${id}-${index}`}
        class={item ? 'long-row' : 'long-row long-row-pending'}
        role="option"
        aria-selected={index === cursor}
        aria-posinset={index + 1}
        aria-setsize={total}
        aria-label={item ? undefined : common.loading}
        onClick={() => item && getSelection()?.isCollapsed !== false && choose(item)}
      >
        {item && children(item)}
      </div>
    );
  }

  const retry = (
    <Button small onClick={windows.retry}>
      {common.retry}
    </Button>
  );
  return (
    <>
      {windows.error !== undefined && (
        <Notice tone="danger" action={retry}>
          {messageOf(windows.error)}
        </Notice>
      )}
      <div
        ref={scroller}
        class="long-list"
        role="listbox"
        tabIndex={0}
        aria-label={label}
        aria-activedescendant={cursor !== undefined && cursor >= from && cursor <= to ? `${id}-${cursor}` : undefined}
        style={{ '--row-height': `${rowHeight}px` }}
        onKeyDown={move}
      >
        <div class="long-content" style={{ height: `${height}px` }}>
          <div class="long-rows" style={{ top: `${Math.round(from * rowHeight - top + scrollTop)}px` }}>
            {Array.from({ length: to - from + 1 }, (_, offset) => row(from + offset))}
          </div>
        </div>
      </div>
    </>
  );
}
