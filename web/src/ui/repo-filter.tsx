import { useList, useRepoNames } from '../lib/lists';
import { param, setParams } from '../lib/router';
import { Select } from './fields';
import { common } from './strings';

/** As the service compares the names of a list. */
const folded = (name: string) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** Sets the `repo` parameter. `source` lists the names in use, which need not be configured. */
export function RepoFilter({ source, version }: { source: string; version: unknown }) {
  const configured = useRepoNames();
  const used = useList<string>(source, version).data ?? [];
  // Of two spellings the later one stays, so the configured one does.
  const names = new Map([param('repo'), ...used, ...configured].filter(Boolean).map((name) => [folded(name), name]));
  const options = [
    { value: '', label: common.allRepositories },
    ...[...names.values()].toSorted((a, b) => a.localeCompare(b)).map((name) => ({ value: name, label: name })),
  ];
  return (
    <Select
      hideLabel
      label={common.repository}
      options={options}
      value={names.get(folded(param('repo'))) ?? ''}
      onChange={(repo) => setParams({ repo, page: null })}
    />
  );
}
