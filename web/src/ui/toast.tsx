import { signal } from '@preact/signals';
import { CircleAlert, CircleCheck, X } from 'lucide-preact';
import { useEffect, useRef } from 'preact/hooks';
import { messageOf } from '../lib/api';
import { common } from './strings';
import './overlay.css';

interface Toast {
  id: number;
  text: string;
  isError: boolean;
  action?: { label: string; run: () => Promise<unknown> };
}

const toasts = signal<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => (toasts.value = toasts.value.filter((shown) => shown.id !== id));

function show(fields: Omit<Toast, 'id'>) {
  const id = ++lastId;
  toasts.value = [...toasts.value.filter(({ text }) => text !== fields.text).slice(-2), { id, ...fields }];
  setTimeout(() => dismiss(id), fields.isError || fields.action ? 10_000 : 4000);
}

export const toast = {
  ok: (text: string, action?: Toast['action']) => show({ text, action, isError: false }),
  error: (error: unknown) => show({ text: messageOf(error), isError: true }),
  /** So that the "Saved" of one attempt does not stand beside the refusal of the next. */
  clearSuccesses: () => (toasts.value = toasts.value.filter(({ isError, action }) => isError || action)),
};

export function Toasts() {
  const element = useRef<HTMLDivElement>(null);
  // An open dialog covers all but the popovers that were shown after it.
  useEffect(() => {
    if (document.querySelector('dialog')) element.current!.togglePopover(false);
    element.current!.togglePopover(true);
  }, [lastId]);

  return (
    <div ref={element} popover="manual" class="toasts" role="status" aria-atomic="false">
      {toasts.value.map(({ id, text, isError, action }) => (
        <div key={id} class={`toast tone-${isError ? 'danger' : 'ok'}`}>
          {isError ? <CircleAlert /> : <CircleCheck />}
          <span class="grow lines">{text}</span>
          {action && (
            <button
              type="button"
              class="button button-default button-small"
              onClick={() => {
                dismiss(id);
                action.run().catch(toast.error);
              }}
            >
              {action.label}
            </button>
          )}
          <button
            type="button"
            class="button button-ghost button-small button-icon"
            aria-label={common.close}
            onClick={() => dismiss(id)}
          >
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
