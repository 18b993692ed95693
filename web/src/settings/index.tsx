import { useLoad } from '../lib/load';
import { href, navigate, route } from '../lib/router';
import { Loaded, Page, Tabs } from '../ui';
import { Changes } from './changes';
import { config, loadConfig } from './config';
import { KnowledgeSettings } from './knowledge';
import { ModelSettings } from './model';
import { NamedTokens } from './named-tokens';
import { Repos } from './repos';
import { ServiceSettings } from './service';
import { t } from './strings';
import './settings.css';

const PANELS = {
  model: ModelSettings,
  repos: Repos,
  knowledge: KnowledgeSettings,
  service: ServiceSettings,
  tokens: NamedTokens,
  changes: Changes,
};
const TABS = Object.keys(PANELS) as (keyof typeof PANELS)[];

function Panel({ tab }: { tab: keyof typeof PANELS }) {
  const Chosen = PANELS[tab];
  const resource = useLoad(loadConfig, []);
  const latest = config.value;
  return <Loaded of={resource}>{() => <Chosen config={latest!} />}</Loaded>;
}

export default function Settings() {
  const tab = TABS.find((id) => id === route.value.segments[1]) ?? 'model';
  return (
    <Page width="narrow" title={t.title} subtitle={t.subtitle}>
      <Tabs
        wraps
        label={t.title}
        tabs={TABS.map((id) => ({ id, label: t.tabs[id] }))}
        value={tab}
        onChange={(id) => navigate(href(`/settings/${id}`), { replace: true })}
      >
        <Panel key={tab} tab={tab} />
      </Tabs>
    </Page>
  );
}
