import { BookOpen, CheckCheck, Download, Plus, SearchX } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, download, request, type List } from '../lib/api';
import { may } from '../lib/caller';
import { useLoad } from '../lib/load';
import { hrefWith, paging, param, route, setParams, type Params } from '../lib/router';
import type { Entry } from '../lib/schema';
import { refreshStatus, status } from '../lib/status';
import {
  Button,
  Card,
  common,
  Empty,
  hasDraft,
  LinkButton,
  Loaded,
  Notice,
  Page,
  RepoFilter,
  SearchField,
  Tabs,
} from '../ui';
import { EntryDialog, NewEntryDialog } from './entry-dialog';
import { draftKey } from './entry-form';
import { EntryTable } from './entry-table';
import { ImportButton } from './import';
import { t } from './strings';
import './kb.css';

const TABS = ['all', 'pending', 'approved', 'rejected', 'deleted'] as const;
type Tab = (typeof TABS)[number];

/** The tabs' counts come along, so that they agree with the list. */
async function loadEntries(query: Params, signal: AbortSignal) {
  const [list] = await Promise.all([api.get<List<Entry>>('/api/kb', query, signal), refreshStatus()]);
  return list;
}

async function exportAll() {
  const response = await request('GET', '/api/kb/export');
  download(`glassbox-kb-${new Date().toISOString().slice(0, 10)}.json`, await response.blob());
}

function Nothing({ tab, isFiltered }: { tab: Tab; isFiltered: boolean }) {
  if (isFiltered)
    return (
      <Empty
        icon={SearchX}
        title={common.noMatch}
        action={<LinkButton href={hrefWith({ q: null, repo: null })}>{common.clearFilters}</LinkButton>}
      />
    );
  if (tab === 'all')
    return (
      <Empty icon={BookOpen} title={t.none}>
        {t.noneWhy}
      </Empty>
    );
  return tab === 'pending' ? (
    <Empty icon={CheckCheck} title={t.nonePending} />
  ) : (
    <Empty icon={BookOpen} title={t.noneHere} />
  );
}

export default function Knowledge() {
  const [isAdding, setAdding] = useState(may('contribute') && hasDraft(draftKey()));
  const openId = route.value.segments[1];
  const tab = TABS.find((id) => id === param('status')) ?? 'all';
  const [q, repo] = [param('q'), param('repo')];
  const query = {
    q,
    repo,
    status: (tab === 'approved' || tab === 'rejected') && tab,
    review: tab === 'pending',
    deleted: tab === 'deleted',
    ...paging(20),
  };
  const entries = useLoad((signal) => loadEntries(query, signal), Object.values(query));
  const isFiltered = Boolean(q || repo);
  const { kb } = status.value!;
  const counts: Partial<Record<Tab, number>> = isFiltered ? {} : { ...kb, pending: kb.pending + (kb.reopened ?? 0) };

  const actions = (
    <>
      <ImportButton onChange={entries.reload} />
      <Button icon={Download} onClick={exportAll}>
        {t.export}
      </Button>
      <Button variant="primary" icon={Plus} needs="contribute" onClick={() => setAdding(true)}>
        {t.add}
      </Button>
    </>
  );
  return (
    <Page title={t.title} subtitle={t.subtitle} actions={actions}>
      {param('run') && may('administer') && (
        <Notice
          action={
            <LinkButton small href={hrefWith({ run: null, cause: null })}>
              {common.cancel}
            </LinkButton>
          }
        >
          {t.chooseEntry}
        </Notice>
      )}
      <Tabs
        label={common.status}
        tabs={TABS.map((id) => ({ id, label: t[id], count: counts[id] }))}
        value={tab}
        onChange={(id) => setParams({ status: id !== 'all' && id, page: null })}
      >
        <div class="filters">
          <SearchField label={t.search} value={q} onChange={(text) => setParams({ q: text, page: null })} />
          <RepoFilter source="/api/kb/repos" version={entries.data} />
        </div>
        <Card flush>
          <Loaded of={entries}>
            {(list) =>
              list.total > 0 ? (
                <EntryTable list={list} onChange={entries.reload} />
              ) : (
                <Nothing tab={tab} isFiltered={isFiltered} />
              )
            }
          </Loaded>
        </Card>
      </Tabs>
      {openId && <EntryDialog key={openId} id={openId} onChange={entries.reload} />}
      {isAdding && <NewEntryDialog onChange={entries.reload} onClose={() => setAdding(false)} />}
    </Page>
  );
}
