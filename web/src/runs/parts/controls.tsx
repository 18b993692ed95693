import type { List } from '../../lib/api';
import { useLoad } from '../../lib/load';
import { setParams } from '../../lib/router';
import { useId } from 'preact/hooks';
import type { TestRow } from '../../lib/schema';
import { Select } from '../../ui';
import { ALL_TESTS, LARGEST_WINDOW, useChosenTest, useRun } from '../run';
import { t } from '../strings';
import { toneOfOutcome } from './marks';

interface SegmentsProps<T> {
  label: string;
  options: { value: T; label: string }[];
  value: T;
  onChange: (value: T) => void;
}

/** One of a few choices, all in view. */
export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  const name = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
        </label>
      ))}
    </div>
  );
}

/** Of very many tests, it offers those around the chosen one; the list of tests leads to the rest. */
export function TestPicker() {
  const { get, run } = useRun();
  const chosen = useChosenTest();
  const around = run.listedTests > LARGEST_WINDOW ? chosen : undefined;
  const tests = useLoad((signal) => get<List<TestRow>>('/tests', { around, limit: LARGEST_WINDOW }, signal), [around]);
  if (!run.listedTests) return null;
  const options = (tests.data?.items ?? []).map(({ number, name, outcome, project }) => ({
    value: String(number),
    label: `${toneOfOutcome(outcome) === 'danger' ? '✕' : outcome === 'passed' ? '✓' : '–'} ${name}${project ? ` (${project})` : ''}`,
  }));
  return (
    <div class="picker">
      <Select
        hideLabel
        label={t.test}
        options={[{ value: ALL_TESTS, label: t.wholeRun }, ...options]}
        value={String(chosen ?? ALL_TESTS)}
        onChange={(test) => setParams({ test, entry: null, at: null, shot: null })}
      />
    </div>
  );
}
