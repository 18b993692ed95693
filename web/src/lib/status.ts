import { signal } from '@preact/signals';
import { api } from './api';
import type { ServiceStatus } from './schema';

export type Status = ServiceStatus;

/** Known before any page is shown. */
export const status = signal<Status | undefined>(undefined);

export async function refreshStatus(): Promise<Status> {
  return (status.value = await api.get<Status>('/api/status'));
}

/** For after a change, which has been made whether or not this succeeds. The next regular refresh makes up for it. */
export const tryRefreshStatus = () => refreshStatus().catch(() => {});
