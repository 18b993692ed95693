import { SearchX } from 'lucide-preact';
import { path } from '../lib/api';
import type { Resource } from '../lib/load';
import { href, param } from '../lib/router';
import type { PluginReport, PluginTiming } from '../lib/schema';
import {
  Badge,
  Card,
  Code,
  common,
  Empty,
  Facts,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Table,
  Time,
  type Column,
} from '../ui';
import { formatMs, GrantBadge } from './marks';
import { t } from './strings';

const RUNS_SHOWN = 10;

const runHref = (id: string) => href(path`/runs/${id}`);

export function PluginDetail({ name, plugins }: { name: string; plugins: Resource<PluginReport[]> }) {
  const plugin = plugins.data?.find((other) => other.name === name);
  const back = { href: href('/plugins', { repo: param('repo') }), label: t.plugins };
  return (
    <Page width="narrow" title={name} subtitle={plugin?.description} back={back}>
      <Loaded of={plugins}>
        {() => (plugin ? <Cards plugin={plugin} /> : <Empty icon={SearchX} title={t.unknown} />)}
      </Loaded>
    </Page>
  );
}

function Cards({ plugin }: { plugin: PluginReport }) {
  const { settings, timings, errors } = plugin;
  return (
    <>
      {errors.map(({ message, runId }) => (
        <Notice
          key={message}
          tone="danger"
          action={
            runId && (
              <LinkButton small href={runHref(runId)}>
                {t.openRun}
              </LinkButton>
            )
          }
        >
          {message}
        </Notice>
      ))}
      <Card>
        <Facts
          rows={[
            [
              common.status,
              <Badge key="status" tone={plugin.isLoaded ? 'ok' : 'neutral'}>
                {plugin.isLoaded ? t.loaded : t.notLoaded}
              </Badge>,
            ],
            [t.kinds, plugin.kinds.join(', ')],
            [t.version, plugin.version],
            [t.origin, t.origins[plugin.origin ?? 'missing']],
            [t.source, plugin.source && <span class="mono">{plugin.source}</span>],
            ['SHA-256', plugin.sha256 && <span class="mono">{plugin.sha256}</span>],
          ]}
        />
      </Card>
      <Grants plugin={plugin} />
      <Card title={t.settings}>
        {Object.keys(settings).length ? (
          <Code wrap language="json" text={JSON.stringify(settings, null, 2)} />
        ) : (
          <p class="muted">{plugin.isInspected ? t.noSettings : t.unknownSettings}</p>
        )}
      </Card>
      <Card title={t.timings} flush={timings.length > 0}>
        {timings.length ? (
          <Table
            label={t.timings}
            columns={columns()}
            rows={timings.slice(-RUNS_SHOWN).toReversed()}
            rowKey={({ runId }) => runId}
          />
        ) : (
          <p class="muted">{t.noTimings}</p>
        )}
      </Card>
    </>
  );
}

function Grants({ plugin: { name, origin, grants, isInspected } }: { plugin: PluginReport }) {
  const withheld = grants.filter(({ isHeld }) => !isHeld).map((grant) => grant.name);
  return (
    <Card title={t.grants}>
      {grants.length ? (
        <ul class="plain-list stack tight">
          {grants.map((grant) => (
            <li key={grant.name} class="plugin-grant">
              <span>
                <GrantBadge grant={grant} />
              </span>
              {t.meanings[grant.name]}
            </li>
          ))}
        </ul>
      ) : (
        <p class="muted">{isInspected ? t.noGrants : t.unknownGrants}</p>
      )}
      {withheld.length > 0 && origin === 'installed' && (
        <div class="stack tight">
          <p class="muted small">{t.howToGrant}</p>
          <Code wrap text={`glassbox plugin grant ${name} ${withheld.join(' ')}`} />
        </div>
      )}
    </Card>
  );
}

const columns = (): Column<PluginTiming>[] => [
  {
    header: t.run,
    class: 'main',
    cell: ({ runId, startedAt, wasStopped }) => (
      <div class="row">
        <a class="row-link" href={runHref(runId)}>
          <Time at={startedAt} />
        </a>
        <span class="mono muted wide-only">{runId.slice(0, 8)}</span>
        {wasStopped && <Badge tone="danger">{t.stopped}</Badge>}
      </div>
    ),
  },
  { header: t.loading, class: 'end numeric', cell: ({ loadMs }) => formatMs(loadMs) },
  { header: t.working, class: 'end numeric', cell: ({ workMs }) => formatMs(workMs) },
];
