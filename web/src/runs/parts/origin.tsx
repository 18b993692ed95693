// Where a run comes from: its branch and commit, which lead to their other runs, and its CI job.

import { ArrowUpRight, GitBranch, GitCommitHorizontal, Workflow } from 'lucide-preact';
import type { Params } from '../../lib/router';
import type { RunHead } from '../../lib/schema';
import { t } from '../strings';

/** As many as a cause's sentence on the team's runs gives. */
const COMMIT_DIGITS = 10;

/** `listHref` makes the address of the list with these filters. */
export function Revision({ run, listHref }: { run: RunHead; listHref: (filters: Params) => string }) {
  const { repo, branch } = run;
  const commit = run.commit?.slice(0, COMMIT_DIGITS);
  return (
    <>
      {branch && (
        <a class="origin above-link" href={listHref({ repo, branch, commit: null })} title={t.runsOfBranch(branch)}>
          <GitBranch />
          <span class="truncate">{branch}</span>
        </a>
      )}
      {commit && (
        <a class="origin above-link" href={listHref({ repo, branch: null, commit })} title={t.runsOfCommit(commit)}>
          <GitCommitHorizontal />
          <code>{commit}</code>
        </a>
      )}
    </>
  );
}

export function Job({ job: { name, url } }: { job: NonNullable<RunHead['job']> }) {
  const label = (
    <>
      <Workflow />
      <span class="truncate">{name || t.ciJob}</span>
    </>
  );
  return url && /^https?:\/\//i.test(url) ? (
    <a class="origin" href={url} target="_blank" rel="noreferrer" title={t.openJob}>
      {label}
      <ArrowUpRight />
    </a>
  ) : (
    <span class="origin" title={t.ciJob}>
      {label}
    </span>
  );
}
