import { Check, Copy, LoaderCircle, type LucideIcon } from 'lucide-preact';
import type { ButtonHTMLAttributes, ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { may, whyNot, type Need } from '../lib/caller';
import { common } from './strings';
import { toast } from './toast';
import './button.css';

interface Look {
  variant?: 'default' | 'primary' | 'danger' | 'ghost';
  small?: boolean;
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  /** If the token falls short of this, the button is off and says why. */
  needs?: Need;
  children?: ComponentChildren;
}

const classOf = ({ variant = 'default', small, children }: Look) =>
  `button button-${variant}${small ? ' button-small' : ''}${children ? '' : ' button-icon'}`;

export const Spinner = () => <LoaderCircle class="spinner" />;

type ButtonProps = Look & {
  busy?: boolean;
  /** Why it is off, where `needs` cannot tell. */
  denial?: string;
  onClick?: () => unknown;
} & Omit<ButtonHTMLAttributes, 'onClick' | 'class'>;

/** While a promise that `onClick` returns is pending, the button is busy; a rejection is shown as a toast. */
export function Button(props: ButtonProps) {
  const { variant, small, icon: Icon, label, needs, denial = whyNot(needs), children, busy, onClick, ...rest } = props;
  const [isWorking, setWorking] = useState(false);
  const isBusy = busy || isWorking;

  // A busy button is not disabled, which would take the focus from it.
  function click(event: Event) {
    if (isBusy) return event.preventDefault();
    // A touch screen shows no tooltip.
    if (denial) return toast.error(denial);
    const work = onClick?.();
    if (!(work instanceof Promise)) return;
    setWorking(true);
    work.catch(toast.error).finally(() => setWorking(false));
  }

  return (
    <button
      type="button"
      class={classOf({ variant, small, children })}
      aria-label={label}
      title={denial ?? label}
      aria-disabled={isBusy || Boolean(denial) || undefined}
      data-denied={denial && ''}
      onClick={click}
      {...rest}
    >
      {isBusy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ href, ...look }: Look & { href: string }) {
  const { icon: Icon, label, needs, children } = look;
  if (!may(needs)) return <Button {...look} />;
  return (
    <a class={classOf(look)} href={href} aria-label={label} title={label}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

export function CopyButton({ text, label = common.copy }: { text: string; label?: string }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page that came over plain HTTP has no clipboard.
      return toast.error(common.copyFailed);
    }
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button
      small
      variant="ghost"
      icon={isCopied ? Check : Copy}
      label={isCopied ? common.copied : label}
      onClick={() => void copy()}
    />
  );
}
