import { SearchX } from 'lucide-preact';
import { path } from '../lib/api';
import { hasAll, useRepos } from '../lib/lists';
import type { Resource } from '../lib/load';
import { href, param, setParams } from '../lib/router';
import type { PluginReport } from '../lib/schema';
import { Button, Card, common, Empty, Loaded, Page, SearchField, Select, Table, type Column } from '../ui';
import { formatMs, GrantBadge, Marks, medianWork, Sparkline } from './marks';
import { t } from './strings';

/** In the order of the page. */
const KINDS: PluginReport['kinds'] = [
  'test-adapter',
  'report-reader',
  'log-parser',
  'telemetry-filter',
  'kb-retriever',
  'embedder',
];

export function PluginList({ plugins }: { plugins: Resource<PluginReport[]> }) {
  const repos = useRepos().data ?? [];
  return (
    <Page title={t.plugins} subtitle={t.about}>
      <div class="row">
        <SearchField label={t.search} value={param('q')} onChange={(q) => setParams({ q })} />
        {repos.length > 0 && (
          <Select
            hideLabel
            label={common.repository}
            options={[{ value: '', label: t.noRepo }, ...repos.map(({ name }) => ({ value: name, label: name }))]}
            value={param('repo')}
            onChange={(repo) => setParams({ repo })}
          />
        )}
      </div>
      {!plugins.data && !plugins.error && <p class="muted small plugins-wait">{t.compiling}</p>}
      <Loaded of={plugins}>{(all) => <Groups plugins={all} />}</Loaded>
    </Page>
  );
}

function Groups({ plugins }: { plugins: PluginReport[] }) {
  const found = plugins.filter(({ name, description }) => hasAll(`${name} ${description}`, param('q')));
  const groups = [
    { ...t.groups.troubled, rows: found.filter(({ errors }) => errors.length) },
    ...KINDS.map((kind) => ({
      ...t.groups[kind],
      rows: found.filter(({ kinds, errors }) => kinds.includes(kind) && !errors.length),
    })),
    { ...t.groups.other, rows: found.filter(({ kinds, errors }) => !kinds.length && !errors.length) },
  ].filter(({ rows }) => rows.length);
  if (!groups.length) {
    const clear = <Button onClick={() => setParams({ q: null })}>{common.clearFilters}</Button>;
    return (
      <Card flush>
        <Empty icon={SearchX} title={common.noMatch} action={clear} />
      </Card>
    );
  }
  return (
    <>
      {groups.map(({ title, about, rows }) => (
        <Card key={title} flush title={title} description={about}>
          <Table label={title} columns={columns()} rows={rows} rowKey={({ name }) => name} />
        </Card>
      ))}
    </>
  );
}

const columns = (): Column<PluginReport>[] => [
  {
    header: t.plugin,
    class: 'main',
    cell: (plugin) => (
      <>
        <div class="row">
          <a class="row-link" href={href(path`/plugins/${plugin.name}`, { repo: param('repo') })}>
            {plugin.name}
          </a>
          <Marks plugin={plugin} />
        </div>
        <div class="muted small clamp">{plugin.errors[0]?.message ?? plugin.description}</div>
        {(plugin.grants.length > 0 || plugin.timings.length > 0) && (
          <div class="plugin-brief narrow-only">
            {plugin.grants.map((grant) => (
              <GrantBadge key={grant.name} grant={grant} />
            ))}
            {plugin.timings.length > 0 && (
              <span class="muted small numeric">{formatMs(medianWork(plugin.timings)!)}</span>
            )}
          </div>
        )}
      </>
    ),
  },
  {
    header: t.grants,
    class: 'wide-only',
    cell: ({ grants, isInspected }) => (
      <div class="plugin-grants">
        {grants.length ? (
          grants.map((grant) => <GrantBadge key={grant.name} grant={grant} />)
        ) : (
          <span class="muted small">{isInspected ? t.none : t.notKnown}</span>
        )}
      </div>
    ),
  },
  {
    header: t.perRun,
    class: 'end wide-only',
    cell: ({ timings }) => (
      <div class="plugin-time muted small numeric">
        <Sparkline timings={timings} />
        <span>{timings.length ? formatMs(medianWork(timings)!) : '–'}</span>
      </div>
    ),
  },
];
