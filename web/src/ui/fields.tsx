import { ChevronDown, Search, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useContext, useEffect, useId, useRef, useState } from 'preact/hooks';
import { ProblemsContext } from './problems';
import { common } from './strings';
import './fields.css';

interface FieldProps<T> {
  label: string;
  /** The last part of its path in the service's messages, by which a refusal finds it. */
  name?: string;
  /** Only assistive technology gets the label. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  optional?: boolean;
  value: T;
  onChange: (value: T) => void;
}

interface Ids {
  id: string;
  name: string | undefined;
  'aria-describedby': string | undefined;
  'aria-invalid': true | undefined;
}

/** A control's attributes, and the notes under it that they point to: why it was refused, and its hint. */
function useNotes({ name, hint }: Pick<FieldProps<unknown>, 'name' | 'hint'>): [Ids, ComponentChildren] {
  const id = useId();
  const problem = useContext(ProblemsContext)[name ?? ''];
  const described = [problem && `${id}-problem`, hint && `${id}-hint`].filter(Boolean).join(' ');
  return [
    { id, name, 'aria-describedby': described || undefined, 'aria-invalid': problem ? true : undefined },
    <>
      {problem && (
        <p id={`${id}-problem`} class="field-problem small lines" role="alert">
          {problem}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          {hint}
        </p>
      )}
    </>,
  ];
}

function Field({
  label,
  hideLabel,
  optional,
  children,
  ...rest
}: Omit<FieldProps<unknown>, 'value' | 'onChange'> & { children: (ids: Ids) => ComponentChildren }) {
  const [ids, notes] = useNotes(rest);
  return (
    <div class="field">
      <label for={ids.id} class={hideLabel ? 'visually-hidden' : undefined}>
        {label}
        {optional && <span class="field-optional"> {common.optional}</span>}
      </label>
      {children(ids)}
      {notes}
    </div>
  );
}

interface TextProps extends FieldProps<string> {
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  mono?: boolean;
  secret?: boolean;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it take only numbers. */
  range?: { min: number; max?: number; step?: number | 'any' };
  suggestions?: string[];
}

export function TextField(props: TextProps) {
  const { value, onChange, placeholder, required, autofocus, mono, secret, rows, range, suggestions } = props;
  const shared = {
    class: mono ? 'input mono' : 'input',
    value,
    placeholder,
    required,
    autofocus,
    spellcheck: false,
    autocapitalize: 'off' as const,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  function control(ids: Ids) {
    if (rows) return <textarea {...ids} {...shared} rows={rows} style={{ '--rows': rows }} />;
    if (range) return <input {...ids} {...shared} type="number" {...range} />;
    if (secret) return <input {...ids} {...shared} type="password" autocomplete="off" />;
    if (!suggestions) return <input {...ids} {...shared} type="text" autocomplete="off" />;
    return (
      <div class="select">
        <input {...ids} {...shared} type="text" autocomplete="off" list={`${ids.id}-list`} />
        {suggestions.length > 0 && <ChevronDown />}
        <datalist id={`${ids.id}-list`}>
          {suggestions.map((text) => (
            <option key={text} value={text} />
          ))}
        </datalist>
      </div>
    );
  }
  return <Field {...props}>{control}</Field>;
}

export function Select<T extends string>(props: FieldProps<T> & { options: { value: T; label: string }[] }) {
  return (
    <Field {...props}>
      {(ids) => (
        <div class="select">
          <select
            {...ids}
            class="input"
            value={props.value}
            onChange={(event) => props.onChange(event.currentTarget.value as T)}
          >
            {props.options.map(({ value, label }) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
          <ChevronDown />
        </div>
      )}
    </Field>
  );
}

export function Checkbox(props: FieldProps<boolean> & { mixed?: boolean }) {
  const { label, hideLabel, value, onChange, mixed = false } = props;
  const [ids, notes] = useNotes(props);
  return (
    <div class="checkbox">
      <input
        {...ids}
        type="checkbox"
        checked={value}
        indeterminate={mixed}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={ids.id} class={hideLabel ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {notes}
    </div>
  );
}

interface ChoiceProps<T> extends Pick<FieldProps<T>, 'label' | 'name' | 'value' | 'onChange'> {
  options: { value: T; label: string; hint: string }[];
}

/** One of a few options that each need a word of explanation. */
export function Choice<T extends string>({ label, name, options, value, onChange }: ChoiceProps<T>) {
  const id = useId();
  return (
    <fieldset class="choice stack tight">
      <legend>{label}</legend>
      {options.map((option, index) => (
        <div key={option.value} class="checkbox">
          <input
            id={`${id}-${index}`}
            type="radio"
            name={name ?? id}
            aria-describedby={`${id}-${index}-hint`}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          <label for={`${id}-${index}`}>{option.label}</label>
          <p id={`${id}-${index}-hint`} class="muted small">
            {option.hint}
          </p>
        </div>
      ))}
    </fieldset>
  );
}

const TYPING_PAUSE_MS = 200;

interface SearchProps extends Pick<FieldProps<string>, 'label' | 'value' | 'onChange'> {
  /** Makes it a filter beside a list's search, which `/` passes over. */
  icon?: LucideIcon;
}

/** Reports its text after a pause in typing, and not while an input method is composing. `/` focuses it. */
export function SearchField({ label, icon: Icon, value, onChange }: SearchProps) {
  const [text, setText] = useState(value);
  const timer = useRef(0);
  const reported = useRef(value);
  useEffect(() => {
    if (value !== reported.current) setText((reported.current = value));
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function type(typed: string, isComposing: boolean) {
    setText(typed);
    clearTimeout(timer.current);
    if (!isComposing) timer.current = setTimeout(() => onChange((reported.current = typed)), TYPING_PAUSE_MS);
  }

  return (
    <div class={Icon ? 'search search-filter' : 'search'}>
      {Icon ? <Icon /> : <Search />}
      <input
        class="input"
        {...(Icon ? { type: 'text' } : { type: 'search', 'aria-keyshortcuts': '/' })}
        aria-label={label}
        spellcheck={false}
        autocapitalize="off"
        placeholder={label}
        value={text}
        onInput={(event) => type(event.currentTarget.value, event.isComposing)}
        onCompositionEnd={(event) => type(event.currentTarget.value, false)}
      />
    </div>
  );
}
