import { api, path } from '../lib/api';
import { useLoad } from '../lib/load';
import { href } from '../lib/router';
import type { Entry } from '../lib/schema';
import { t } from './strings';

const REFRESH_MS = 5000;

/** What has become of the entry that a conclusion made. Reviewers act on it long after the conversation has ended. */
export function EntryOfConclusion({ id }: { id: string }) {
  const { data: entry } = useLoad(
    (signal) => api.get<Entry>(path`/api/kb/${id}`, {}, signal),
    [id],
    () => REFRESH_MS,
  );
  if (!entry) return null;
  if (entry.deletedAt) return <p>{t.entry.deleted}</p>;
  return (
    <p>
      {t.entry[entry.retraction ? 'takenBack' : entry.status]} <a href={href(path`/kb/${id}`)}>{t.openEntry}</a>
    </p>
  );
}
