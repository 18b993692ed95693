import { CircleAlert, CircleCheck, Info, Lock, SearchX, TriangleAlert, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { ApiError, messageOf } from '../lib/api';
import { whyNot, type Need } from '../lib/caller';
import type { Resource } from '../lib/load';
import { Button } from './button';
import { common } from './strings';
import './states.css';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <div class="muted lines">{children}</div>}
      {action && <div class="row">{action}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label={common.loading}>
      <span />
      <span />
      <span />
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }) {
  const isMissing = error instanceof ApiError && error.status === 404;
  return (
    <div role="alert">
      <Empty
        icon={isMissing ? SearchX : CircleAlert}
        title={isMissing ? common.notFound : common.loadFailed}
        action={onRetry && !isMissing && <Button onClick={onRetry}>{common.retry}</Button>}
      >
        {messageOf(error)}
      </Empty>
    </div>
  );
}

/** Shows a resource: a placeholder, its error, or its data. Data that could not be refreshed stays, under a notice. */
export function Loaded<T>({ of, children }: { of: Resource<T>; children: (data: T) => ComponentChildren }) {
  if (of.data === undefined) return of.error ? <ErrorState error={of.error} onRetry={of.reload} /> : <Loading />;
  return (
    <>
      {of.error !== undefined && (
        <Notice
          tone="danger"
          action={
            <Button small onClick={of.reload}>
              {common.retry}
            </Button>
          }
        >
          {messageOf(of.error)}
        </Notice>
      )}
      {children(of.data)}
    </>
  );
}

/** Stands in place of controls that the token may not use. Its text says what they do. */
export function Denial({ needs, children }: { needs: Need; children: string }) {
  return (
    <p class="denial muted small">
      <Lock />
      {children} {whyNot(needs)}
    </p>
  );
}

const ICONS = { info: Info, ok: CircleCheck, warn: TriangleAlert, danger: CircleAlert };

export function Notice({
  tone = 'info',
  action,
  children,
}: {
  tone?: keyof typeof ICONS;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div class="grow lines">{children}</div>
      {action}
    </div>
  );
}
