import type { ComponentChildren, TargetedKeyboardEvent } from 'preact';
import { useId } from 'preact/hooks';
import { formatCount } from '../lib/format';
import './tabs.css';

interface TabsProps<T> {
  label: string;
  tabs: { id: T; label: string; count?: number; hasMore?: boolean }[];
  /** On a phone they take two rows, as they would not fit in one. */
  wraps?: boolean;
  value: T;
  onChange: (id: T) => void;
  /** The chosen tab's panel. */
  children: ComponentChildren;
}

export function Tabs<T extends string>({ label, tabs, wraps, value, onChange, children }: TabsProps<T>) {
  const id = useId();
  const chosen = tabs.findIndex((tab) => tab.id === value);

  function move(event: TargetedKeyboardEvent<HTMLElement>) {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    const index = (target + tabs.length) % tabs.length;
    onChange(tabs[index]!.id);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }

  return (
    <div class="tabs stack">
      <div role="tablist" class={wraps ? 'tabs-wrap' : undefined} aria-label={label} onKeyDown={move}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            id={`${id}-${index}`}
            type="button"
            role="tab"
            aria-selected={index === chosen}
            aria-controls={id}
            tabIndex={index === chosen ? 0 : -1}
            onClick={() => onChange(tab.id)}
          >
            {tab.label}
            {tab.count !== undefined && (
              <span class="tab-count">
                {formatCount(tab.count)}
                {tab.hasMore && '+'}
              </span>
            )}
          </button>
        ))}
      </div>
      <div id={id} class="stack" role="tabpanel" aria-labelledby={`${id}-${chosen}`}>
        {children}
      </div>
    </div>
  );
}
