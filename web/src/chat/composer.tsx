import { ArrowUp } from 'lucide-preact';
import type { ComponentChildren, TargetedKeyboardEvent } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../lib/api';
import { Button, Notice, useFields } from '../ui';

const hasKeyboard = () => matchMedia('(pointer: fine)').matches;

interface ComposerProps {
  draftKey: string;
  label: string;
  placeholder: string;
  action: string;
  rows: number;
  initial?: string;
  onSend: (text: string) => Promise<unknown>;
  /** Further fields, under the text. */
  fields?: ComponentChildren;
  /** Controls beside the button. */
  children?: ComponentChildren;
}

export function Composer({
  draftKey,
  label,
  placeholder,
  action,
  rows,
  initial = '',
  onSend,
  fields,
  children,
}: ComposerProps) {
  const draft = useFields(draftKey, { text: initial });
  const { text } = draft.values;
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState('');
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => void (hasKeyboard() && area.current?.focus({ preventScroll: true })), []);

  async function send(event: Event) {
    event.preventDefault();
    if (isBusy || !text.trim()) return;
    setBusy(true);
    setProblem('');
    try {
      await onSend(text.trim());
      draft.discard();
    } catch (error) {
      setProblem(messageOf(error));
    }
    setBusy(false);
  }

  function sendOnEnter(event: TargetedKeyboardEvent<HTMLElement>) {
    // The Enter that confirms an input method's candidate has the key code 229 in Safari, where composing has ended by then.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === 'Enter' && !event.shiftKey && !isComposing && hasKeyboard()) void send(event);
  }

  return (
    <form class="stack tight" onSubmit={send}>
      {problem && <Notice tone="danger">{problem}</Notice>}
      <div class="composer">
        <textarea
          ref={area}
          aria-label={label}
          placeholder={placeholder}
          rows={rows}
          style={{ '--rows': rows }}
          value={text}
          readOnly={isBusy}
          onInput={(event) => draft.change({ text: event.currentTarget.value })}
          onKeyDown={sendOnEnter}
        />
        {fields && <div class="composer-fields stack">{fields}</div>}
        <div class="composer-controls row">
          {children}
          <Button type="submit" variant="primary" icon={ArrowUp} busy={isBusy} disabled={!text.trim()}>
            {action}
          </Button>
        </div>
      </div>
    </form>
  );
}
