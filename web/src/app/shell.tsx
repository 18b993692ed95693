import { Compass, Lock, Wrench } from 'lucide-preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { may, whyNot, whyNotIn } from '../lib/caller';
import { useLoad } from '../lib/load';
import { href, hrefWith, navigate, param, route } from '../lib/router';
import type { Status } from '../lib/status';
import { common, Empty, ErrorState, LinkButton, Loading, Page } from '../ui';
import { PAGES, type PageModule } from './pages';
import { Sidebar } from './sidebar';
import { t } from './strings';

export function Shell({ status }: { status: Status }) {
  const maySetUp = may('administer all');
  const isSetup = maySetUp && route.value.segments[0] === 'setup';
  const needsSetup = maySetUp && status.state === 'bootstrap' && !isSetup;
  // The wizard has an address of its own, so that it stays for its last screen when the service has become ready.
  useEffect(() => {
    if (needsSetup) navigate(href('/setup', { next: location.hash }), { replace: true });
  }, [needsSetup]);
  if (needsSetup) return null;
  return isSetup ? <Lazy load={() => import('../setup')} /> : <Workbench status={status} />;
}

function Workbench({ status }: { status: Status }) {
  const { segments } = route.value;
  const id = segments[0] ?? (status.state === 'viewing' ? 'runs' : 'dashboard');
  const main = useRef<HTMLElement>(null);

  // An entry of the knowledge base opens over its list, which keeps its place.
  const place = id === 'kb' ? id : segments.join('/');
  useLayoutEffect(() => {
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [place]);

  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);

  return (
    <div class="shell">
      <button type="button" class="skip button button-primary" onClick={() => main.current?.focus()}>
        {t.skip}
      </button>
      <Sidebar current={id} status={status} />
      <main ref={main} tabIndex={-1}>
        <Content id={id} status={status} />
      </main>
    </div>
  );
}

function focusSearch(event: KeyboardEvent) {
  if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  document.querySelector<HTMLElement>('input[type=search]')?.focus();
}

function Content({ id, status }: { id: string; status: Status }) {
  const page = PAGES.find((entry) => entry.id === id);
  if (!page) {
    return (
      <Page title={common.notFound}>
        <Empty
          icon={Compass}
          title={t.noPage}
          action={<LinkButton href={href('/dashboard')}>{t.toDashboard}</LinkButton>}
        />
      </Page>
    );
  }
  const denial = page.hasOpenItems && route.value.segments[1] ? undefined : whyNot(page.needs);
  // A colleague's link may filter by a repository that this token is not for.
  const foreign = whyNotIn(param('repo'));
  if (denial ?? foreign) {
    const toOwn = !denial && <LinkButton href={hrefWith({ repo: null, page: null })}>{t.toOwnRepos}</LinkButton>;
    return (
      <Page title={t[page.id]}>
        <Empty icon={Lock} title={t.denied} action={toOwn}>
          {denial ?? foreign}
        </Empty>
      </Page>
    );
  }
  if (page.needsConfig && status.state === 'viewing') {
    const setUp = (
      <LinkButton variant="primary" needs="administer all" href={href('/setup', { next: location.hash })}>
        {t.setUp}
      </LinkButton>
    );
    return (
      <Page title={t[page.id]}>
        <Empty icon={Wrench} title={t.needsSetup} action={setUp}>
          {t.needsSetupWhy}
        </Empty>
      </Page>
    );
  }
  return <Lazy key={id} load={page.load} />;
}

/** After an upgrade the old chunks are gone, so trying again loads the whole page anew. */
function Lazy({ load }: { load: () => PageModule }) {
  const { data, error } = useLoad(load, []);
  const [crash] = useErrorBoundary((thrown) => console.error(thrown));
  if (error ?? crash) return <ErrorState error={crash ?? t.pageMissing} onRetry={() => location.reload()} />;
  return data ? (
    <data.default />
  ) : (
    <div class="page">
      <Loading />
    </div>
  );
}
