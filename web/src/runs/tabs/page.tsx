import { AppWindow, ChevronLeft, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { path } from '../../lib/api';
import { param, setParams } from '../../lib/router';
import type { EntryDetail, Snapshot } from '../../lib/schema';
import { Button, Card, Code, Empty, Loaded } from '../../ui';
import { CapturedPage } from '../page/captured-page';
import { Tree } from '../page/tree';
import { Segments, TestPicker } from '../parts/controls';
import { Screenshot } from '../parts/screenshot';
import { oneOf, useChosenTest, useItem, useSnapshots } from '../run';
import { t } from '../strings';
import './page.css';

const VIEWS = ['screenshot', 'accessibility-tree', 'dom'] as const;

export function PageTab() {
  const snapshots = useSnapshots(useChosenTest());
  const views = VIEWS.filter((view) => snapshots.data?.some(({ kind }) => kind === view));
  const view = oneOf('view', views) ?? views[0];
  return (
    <>
      <div class="run-toolbar">
        <TestPicker />
        {view && (
          <Segments
            label={t.view}
            options={views.map((value) => ({ value, label: t.views[value] }))}
            value={view}
            onChange={(next) => setParams({ view: next, shot: null, at: null })}
          />
        )}
        {view === 'dom' && (
          <Segments
            label={t.views.dom}
            options={[
              { value: '', label: t.rendered },
              { value: 'markup', label: t.markup },
            ]}
            value={oneOf('as', ['markup']) ?? ''}
            onChange={(as) => setParams({ as })}
          />
        )}
      </div>
      <Card flush>
        <Loaded of={snapshots}>
          {(all) =>
            view ? (
              <Moments moments={all.filter(({ kind }) => kind === view)} />
            ) : (
              <Empty icon={AppWindow} title={t.noPage}>
                {t.noPageWhy}
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

/** The one that the address names, or the last one up to its moment, or the last of all. */
function chosenAmong(moments: Snapshot[]) {
  const named = moments.findIndex(({ id }) => id === param('shot'));
  const limit = Number(param('at')) || Infinity;
  return named >= 0
    ? named
    : Math.max(
        moments.findLastIndex(({ at }) => (at ?? 0) <= limit),
        0,
      );
}

function Moments({ moments }: { moments: Snapshot[] }) {
  const index = chosenAmong(moments);
  const snapshot = moments[index]!;
  const goTo = (next: number) => moments[next] && setParams({ view: snapshot.kind, shot: moments[next].id, at: null });
  const since = snapshot.at && moments[0]!.at && snapshot.at - moments[0]!.at;
  return (
    <>
      <div class="page-bar">
        <span class="page-address truncate">{snapshot.url ?? t.pageAtFailure}</span>
        {moments.length > 1 && (
          <div class="page-moments">
            <Button small variant="ghost" icon={ChevronLeft} label={t.earlier} onClick={() => goTo(index - 1)} />
            <input
              type="range"
              aria-label={t.moment}
              min={1}
              max={moments.length}
              value={index + 1}
              onInput={(event) => goTo(event.currentTarget.valueAsNumber - 1)}
            />
            <Button small variant="ghost" icon={ChevronRight} label={t.later} onClick={() => goTo(index + 1)} />
            <span class="muted small numeric">
              {index + 1} / {moments.length}
              {since !== null && ` · ${(since / 1000).toFixed(2)} s`}
            </span>
          </div>
        )}
      </div>
      <Content snapshot={snapshot} />
    </>
  );
}

function Content({ snapshot: { kind, id, missing } }: { snapshot: Snapshot }) {
  if (kind === 'screenshot') {
    return (
      <div class="page-stage">
        <Screenshot id={id} />
      </div>
    );
  }
  if (missing) {
    return (
      <Empty icon={AppWindow} title={t.noTree}>
        {missing}
      </Empty>
    );
  }
  const draw = (text: string) =>
    kind === 'accessibility-tree' ? (
      <Tree text={text} />
    ) : param('as') === 'markup' ? (
      <div class="page-markup">
        <Code text={text} language="xml" />
      </div>
    ) : (
      <>
        <CapturedPage outline={text} />
        <p class="list-foot">{t.renderedWhy}</p>
      </>
    );
  return <Text key={kind} id={id} draw={draw} />;
}

function Text({ id, draw }: { id: string; draw: (text: string) => ComponentChildren }) {
  const detail = useItem<EntryDetail>(path`/entries/${id}`);
  return <Loaded of={detail}>{({ raw }) => draw(raw ?? '')}</Loaded>;
}
