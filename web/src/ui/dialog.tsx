import { X } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './button';
import type { Unsaved } from './drafts';
import { Form, UnsavedContext } from './form';
import { common } from './strings';
import './overlay.css';

interface DialogProps {
  title: string;
  size?: 'small' | 'medium';
  onClose: () => void;
  children: ComponentChildren;
}

/**
 * Is open while it is rendered. The browser keeps the focus inside, and gives it back afterwards. It asks before it is
 * closed over a form with changes.
 */
export function Dialog({ title, size = 'medium', onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const unsaved = useRef<Unsaved | undefined>(undefined);
  const [isAsking, setAsking] = useState(false);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    return () => dialog.close();
  }, []);

  const close = () => (unsaved.current?.isChanged ? setAsking(true) : onClose());

  // Of two Escapes in a row the browser lets a page refuse only the first, unless it takes the key itself.
  function takeEscape(event: KeyboardEvent) {
    if (event.key !== 'Escape' || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    close();
  }

  function takeCancel(event: Event) {
    if (event.target !== element.current) return;
    event.preventDefault();
    if (event.cancelable) close();
    else onClose();
  }

  async function discard() {
    unsaved.current!.discard();
    onClose();
  }

  return (
    <dialog
      ref={element}
      class={`dialog dialog-${size}`}
      aria-labelledby={titleId}
      onKeyDown={takeEscape}
      onCancel={takeCancel}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <Button small variant="ghost" icon={X} label={common.close} onClick={close} />
      </header>
      <div class="dialog-body">
        <UnsavedContext.Provider value={unsaved}>{children}</UnsavedContext.Provider>
      </div>
      {isAsking && (
        <Confirm
          title={common.discardTitle}
          action={common.discard}
          onConfirm={discard}
          onClose={() => setAsking(false)}
        >
          {common.discardWhy}
        </Confirm>
      )}
    </dialog>
  );
}

interface ConfirmProps extends Omit<DialogProps, 'size'> {
  action: string;
  variant?: 'primary' | 'danger';
  onConfirm: () => Promise<unknown>;
}

/** Asks before it acts; unless the variant says otherwise, on something that cannot be undone. */
export function Confirm({ title, action, variant = 'danger', onConfirm, onClose, children }: ConfirmProps) {
  return (
    <Dialog title={title} size="small" onClose={onClose}>
      <Form submit={action} variant={variant} onSubmit={() => onConfirm().then(onClose)} onCancel={onClose}>
        <p>{children}</p>
      </Form>
    </Dialog>
  );
}
