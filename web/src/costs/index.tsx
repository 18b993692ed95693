import { Hourglass } from 'lucide-preact';
import { api } from '../lib/api';
import { useLoad } from '../lib/load';
import { param, setParams } from '../lib/router';
import type { Costs } from '../lib/schema';
import { Card, Code, Empty, Loaded, Page, RepoFilter, Select } from '../ui';
import { t } from './strings';
import { Causes, FlakyTests } from './tables';
import './costs.css';

const USUAL_DAYS = 14;
const PERIODS = [1, 7, USUAL_DAYS, 30, 90];
const REFRESH_MS = 30_000;

export default function CostsPage() {
  const repo = param('repo');
  const days = /^[1-9]\d{0,3}$/.test(param('days')) ? Number(param('days')) : USUAL_DAYS;
  const costs = useLoad(
    (signal) => api.get<Costs>('/api/costs', { repo, days }, signal),
    [repo, days],
    () => REFRESH_MS,
  );
  const periods = [...new Set([...PERIODS, days])].toSorted((a, b) => a - b);
  const filters = (
    <div class="filters cost-filters">
      <RepoFilter source="/api/runs/repos" version={costs.data} />
      <Select
        hideLabel
        label={t.period}
        options={periods.map((length) => ({ value: String(length), label: t.lastDays(length) }))}
        value={String(days)}
        onChange={(chosen) => setParams({ days: Number(chosen) !== USUAL_DAYS && chosen })}
      />
    </div>
  );
  return (
    <Page title={t.title} subtitle={t.subtitle}>
      {filters}
      <Loaded of={costs}>
        {({ causes, flakyTests }) =>
          causes.length + flakyTests.length > 0 ? (
            <>
              <Causes costs={causes} />
              <FlakyTests costs={flakyTests} />
            </>
          ) : (
            <NoCosts />
          )
        }
      </Loaded>
    </Page>
  );
}

function NoCosts() {
  const recipe = `export GLASSBOX_SERVER=${location.origin}\nexport GLASSBOX_TOKEN=gbx_…\nglassbox run --push -- npm test`;
  return (
    <Card flush>
      <Empty icon={Hourglass} title={t.none}>
        <div class="stack">
          {t.noneWhy}
          <Code wrap text={recipe} />
        </div>
      </Empty>
    </Card>
  );
}
