import { api, changeToken } from '../lib/api';
import type { Config, ConfigSaved } from '../lib/schema';
import { refreshStatus } from '../lib/status';
import { toast } from '../ui';
import { t } from './strings';

export const loadConfig = () => api.get<Config>('/api/config');

/** What a secret reads as. Sent back, it means "keep it". */
const HIDDEN = '********';

/** Changes the config as it is now, so that what others saved meanwhile, and unknown fields, are kept. */
export async function updateConfig(change: (config: Config) => unknown): Promise<ConfigSaved> {
  const config = await loadConfig();
  change(config);
  const chosen = config.server.authToken === HIDDEN ? undefined : config.server.authToken;
  return changeToken(
    () => api.put<ConfigSaved>('/api/config', config),
    (saved) => saved.authToken ?? chosen,
  );
}

export async function announce({ restartRequired }: ConfigSaved) {
  toast.ok(restartRequired ? t.restart : t.saved);
  await refreshStatus();
}

export const saveConfig = (change: (config: Config) => unknown) => updateConfig(change).then(announce);
