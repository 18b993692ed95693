import { signal } from '@preact/signals';
import { api, update } from '../lib/api';
import { changeAuthToken } from '../lib/caller';
import type { Config, ConfigSaved } from '../lib/schema';
import { tryRefreshStatus } from '../lib/status';
import { toast } from '../ui';
import { t } from './strings';

/** As it was last loaded or saved. */
export const config = signal<Config | undefined>(undefined);

export const loadConfig = async () => (config.value = await api.get<Config>('/api/config'));

/** What a secret reads as. Sent back, it means "keep it". */
export const HIDDEN = '********';

/** Changes the config as it is now, so that what others saved meanwhile, and unknown fields, are kept. */
export async function saveConfig(change: (present: Config) => unknown): Promise<ConfigSaved> {
  const saved = await update('/api/config', (present: Config, headers) => {
    config.value = structuredClone(present);
    change(present);
    const chosen = present.server.authToken === HIDDEN ? undefined : present.server.authToken?.trim();
    return changeAuthToken(
      () => api.put<ConfigSaved>('/api/config', { body: present, headers, params: { keepSecrets: true } }),
      ({ authToken }) => authToken ?? chosen,
    );
  });
  announce(saved);
  return saved;
}

export function announce(saved: ConfigSaved) {
  config.value = saved.config;
  const hasMoved = saved.changes.some(({ field }) => field === 'server.host' || field === 'server.port');
  toast.ok(hasMoved && saved.restartRequired ? t.restart : t.saved);
  void tryRefreshStatus();
}
