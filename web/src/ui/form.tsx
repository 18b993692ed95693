import { createContext, type ComponentChildren, type RefObject } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../lib/api';
import { Button } from './button';
import type { Unsaved } from './drafts';
import { FieldError, ProblemsContext, problemsOf, type Problems } from './problems';
import { Notice } from './states';
import { common } from './strings';
import { toast } from './toast';

/** Where a dialog learns of the draft in it. */
export const UnsavedContext = createContext<RefObject<Unsaved | undefined> | undefined>(undefined);

interface FormProps {
  /** Its draft ends when it is saved or canceled. */
  fields?: Unsaved;
  submit: string;
  variant?: 'primary' | 'danger';
  onSubmit: () => Promise<unknown>;
  onCancel?: () => void;
  /** More buttons, at the start of the last row. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

const controlsIn = (form: RefObject<HTMLFormElement | null>) => [
  ...(form.current?.querySelectorAll<HTMLInputElement>('[name]') ?? []),
];

/** When `onSubmit` fails, what was typed stays, and the reason stands at its field or else above the buttons. */
export function Form({ fields, submit, variant = 'primary', onSubmit, onCancel, actions, children }: FormProps) {
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState('');
  const [problems, setProblems] = useState<Problems>({});
  const ofDialog = useContext(UnsavedContext);
  useLayoutEffect(() => void (ofDialog && fields && (ofDialog.current = fields)));

  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (!isBusy) form.current!.querySelector('[role=alert]')?.scrollIntoView({ block: 'nearest' });
  }, [isBusy]);

  function clear() {
    setProblem('');
    setProblems({});
  }

  async function send(event: Event) {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    clear();
    toast.clearSuccesses();
    try {
      // The browser takes spaces for an answer.
      const blank = controlsIn(form).filter(({ required, value }) => required && !value.trim());
      if (blank.length > 0) throw new FieldError(Object.fromEntries(blank.map(({ name }) => [name, common.blank])));
      await onSubmit();
      fields?.settle();
    } catch (error) {
      const found = problemsOf(error);
      const refused = controlsIn(form).filter(({ name }) => Object.hasOwn(found, name));
      setProblems(found);
      if (refused.length < Math.max(Object.keys(found).length, 1)) setProblem(messageOf(error));
      refused[0]?.focus();
    }
    setBusy(false);
  }

  function cancel() {
    fields?.discard();
    clear();
    onCancel?.();
  }

  function forgive({ target }: Event) {
    const { name } = target as HTMLInputElement;
    if (problems[name]) setProblems({ ...problems, [name]: '' });
  }

  return (
    <form ref={form} class="stack" onSubmit={send} onInput={forgive}>
      <ProblemsContext.Provider value={problems}>{children}</ProblemsContext.Provider>
      <div class="form-end stack">
        {problem && <Notice tone="danger">{problem}</Notice>}
        <div class="row">
          {actions}
          <span class="grow" />
          {(onCancel || fields?.isChanged) && (
            <Button onClick={cancel}>{onCancel ? common.cancel : common.discard}</Button>
          )}
          <Button type="submit" variant={variant} busy={isBusy}>
            {submit}
          </Button>
        </div>
      </div>
    </form>
  );
}
