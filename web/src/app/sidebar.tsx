import { ArrowUpRight, Braces, Menu, X } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { hasNamedToken, may } from '../lib/caller';
import { href } from '../lib/router';
import type { Status } from '../lib/status';
import { Button } from '../ui';
import { Brand } from './doorway';
import { PAGES } from './pages';
import { Preferences } from './preferences';
import { SignedIn } from './signed-in';
import { t } from './strings';

/** On a phone it is a bar at the top, which unfolds. */
export function Sidebar({ current, status }: { current: string; status: Status }) {
  const [isOpen, setOpen] = useState(false);
  const pending = status.kb.pending + (status.kb.reopened ?? 0);
  return (
    <header class="sidebar" data-open={isOpen} onKeyDown={(event) => event.key === 'Escape' && setOpen(false)}>
      <div class="sidebar-top">
        <Brand />
        <span class="muted small grow">{status.version}</span>
        <span class="narrow-only">
          <Button
            variant="ghost"
            icon={isOpen ? X : Menu}
            label={t.menu}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          />
        </span>
      </div>
      <div class="sidebar-menu">
        <nav aria-label={t.navigation}>
          {PAGES.filter(({ needs }) => may(needs)).map(({ id, icon: Icon }) => (
            <a
              key={id}
              href={href(`/${id}`)}
              aria-current={id === current ? 'page' : undefined}
              onClick={() => setOpen(false)}
            >
              <Icon />
              <span class="grow">{t[id]}</span>
              {id === 'kb' && pending > 0 && (
                <span class="sidebar-count" title={t.toReview(pending)}>
                  {pending}
                </span>
              )}
            </a>
          ))}
          <a class="sidebar-docs" href="/docs" target="_blank" rel="noreferrer">
            <Braces />
            <span class="grow">{t.docs}</span>
            <ArrowUpRight />
          </a>
        </nav>
        {(status.authRequired || hasNamedToken()) && <SignedIn />}
        <div class="sidebar-end">
          <Preferences />
        </div>
      </div>
    </header>
  );
}
