import { api, type List } from '../lib/api';
import { useLoad } from '../lib/load';
import { param, route } from '../lib/router';
import type { PluginReport } from '../lib/schema';
import { PluginDetail } from './detail';
import { PluginList } from './list';
import './plugins.css';

export default function Plugins() {
  const repo = param('repo');
  const plugins = useLoad(
    async (signal) => (await api.get<List<PluginReport>>('/api/plugins', { repo }, signal)).items,
    [repo],
  );
  const name = route.value.segments[1];
  return name ? <PluginDetail name={name} plugins={plugins} /> : <PluginList plugins={plugins} />;
}
