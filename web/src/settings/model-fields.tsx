import { PlugZap } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { useLoad } from '../lib/load';
import type { KeyTested, Model, Provider, ProviderModelList } from '../lib/schema';
import { onScreen } from '../lib/wording';
import { Button, Notice, Select, TextField, type Fields } from '../ui';
import { t } from './strings';

export interface ModelValues {
  provider: string;
  id: string;
  baseUrl: string;
  key: string;
  /** As JSON, by provider: what the form held for those that were chosen before. */
  setAside: string;
}

export const modelValues = ({ provider, id, baseUrl }: Model): ModelValues => ({
  provider,
  id,
  baseUrl: baseUrl ?? '',
  key: '',
  setAside: '{}',
});

export const modelOf = ({ provider, id, baseUrl }: ModelValues): Model => ({
  provider,
  id: id.trim(),
  baseUrl: baseUrl.trim() || undefined,
});

/** A config may name a provider of its own. */
export function providerOptions(providers: Provider[], chosen: string) {
  const options = providers.map(({ id, name }) => ({ value: id, label: name }));
  return options.some(({ value }) => value === chosen) ? options : [...options, { value: chosen, label: chosen }];
}

/** `children` come before the model's id, as the list of models may need them. */
export function ModelFields({
  providers,
  fields: { values, bind, change },
  children,
}: {
  providers: Provider[];
  fields: Fields<ModelValues>;
  children?: ComponentChildren;
}) {
  // Taken when the id gets the focus, so that no key goes to an address that is still being typed.
  const [entered, setEntered] = useState<ModelValues>();
  const { provider } = values;
  const { baseUrl, key } = entered?.provider === provider ? entered : { baseUrl: undefined, key: '' };
  const models = useLoad(
    (signal) =>
      baseUrl === undefined
        ? api.get<ProviderModelList>(path`/api/models/${provider}`, {}, signal)
        : api.post<ProviderModelList>('/api/models', { provider, baseUrl, key: key.trim() || undefined }),
    [provider, baseUrl, key],
  );
  const listed = models.data?.items ?? [];
  const endsOn = listed.find(({ id }) => id === values.id.trim())?.endsOn;
  useEffect(() => {
    if (!values.id && listed[0]) change({ id: listed[0].id });
  }, [models.data]);

  function choose(other: string) {
    setEntered(undefined);
    const { setAside, ...own } = values;
    const { [other]: earlier, ...rest } = JSON.parse(setAside);
    const isAsOffered = !own.baseUrl && !own.key && (!own.id || own.id === listed[0]?.id);
    if (!isAsOffered) rest[provider] = own;
    change({ provider: other, id: '', baseUrl: '', key: '', ...earlier, setAside: JSON.stringify(rest) });
  }

  return (
    <>
      <Select
        label={t.provider}
        options={providerOptions(providers, provider)}
        {...bind('provider')}
        onChange={choose}
      />
      {provider === 'openai-compatible' ? (
        <TextField required label={t.baseUrl} placeholder="http://localhost:8000/v1" {...bind('baseUrl')} />
      ) : (
        <TextField optional label={t.baseUrl} hint={t.baseUrlHint} {...bind('baseUrl')} />
      )}
      {children}
      <div onFocusIn={() => setEntered(values)}>
        <TextField
          required
          label={t.model}
          hint={endsOn && t.endsOn(endsOn)}
          suggestions={listed.map(({ id }) => id)}
          {...bind('id')}
        />
      </div>
    </>
  );
}

/** With its warnings, for a model that answered. */
export function verdictOf({ ok, message, warnings }: KeyTested) {
  if (!ok) return { tone: 'danger', text: onScreen(message) } as const;
  return { tone: warnings.length > 0 ? 'warn' : 'ok', text: onScreen([message, ...warnings].join('; ')) } as const;
}

/** A button that tries the values as they stand, and its verdict until they change. Call `forget` when a key does. */
export function useModelTest({ provider, id: model, baseUrl, key }: ModelValues) {
  const [keyChanges, setKeyChanges] = useState(0);
  const [tried, setTried] = useState<{ subject: string; verdict: KeyTested }>();
  const asked = { provider, model, baseUrl, key: key.trim() || undefined };
  const subject = JSON.stringify([asked, keyChanges]);
  async function test() {
    setTried(undefined);
    setTried({ subject, verdict: await api.post<KeyTested>('/api/auth/test', asked) });
  }
  const verdict = tried?.subject === subject && verdictOf(tried.verdict);
  return {
    button: (
      <Button icon={PlugZap} onClick={test}>
        {t.test}
      </Button>
    ),
    verdict: verdict && <Notice tone={verdict.tone}>{verdict.text}</Notice>,
    forget: () => setKeyChanges((count) => count + 1),
  };
}
