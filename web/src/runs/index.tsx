import { route } from '../lib/router';
import { DropOverlay, RepoQuestion } from './digest';
import { RunList } from './list';
import { RunPage } from './run-page';
import './runs.css';

export default function Runs() {
  const id = route.value.segments[1];
  return (
    <>
      {id ? <RunPage key={id} id={id} /> : <RunList />}
      <DropOverlay />
      <RepoQuestion />
    </>
  );
}
