import { PlugZap } from 'lucide-preact';
import { useEffect, useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { useLoad } from '../lib/load';
import type { KeyTested, Model, Provider, ProviderModelList } from '../lib/schema';
import { Button, Notice, Select, TextField, type Fields } from '../ui';
import { t } from './strings';

export interface ModelValues {
  provider: string;
  id: string;
  baseUrl: string;
  key: string;
}

export const modelValues = ({ provider, id, baseUrl }: Model): ModelValues => ({
  provider,
  id,
  baseUrl: baseUrl ?? '',
  key: '',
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

export function ModelFields({
  providers,
  fields: { values, bind, change },
}: {
  providers: Provider[];
  fields: Fields<ModelValues>;
}) {
  const models = useLoad(
    (signal) => api.get<ProviderModelList>(path`/api/models/${values.provider}`, {}, signal),
    [values.provider],
  );
  const suggestions = models.data?.items.map(({ id }) => id) ?? [];
  const hasAddress = values.provider !== 'openai-compatible';
  useEffect(() => {
    if (!values.id && suggestions[0]) change({ id: suggestions[0] });
  }, [models.data]);

  return (
    <>
      <div class="field-row">
        <Select
          label={t.provider}
          options={providerOptions(providers, values.provider)}
          value={values.provider}
          onChange={(provider) => change({ provider, id: '', baseUrl: '', key: '' })}
        />
        <TextField required label={t.model} suggestions={suggestions} {...bind('id')} />
      </div>
      {hasAddress ? (
        <TextField optional label={t.baseUrl} hint={t.baseUrlHint} {...bind('baseUrl')} />
      ) : (
        <TextField required label={t.baseUrl} placeholder="http://localhost:8000/v1" {...bind('baseUrl')} />
      )}
    </>
  );
}

/** A button that tries the values as they stand, and its verdict until they change. */
export function useModelTest(values: ModelValues) {
  const [tried, setTried] = useState<{ values: ModelValues; verdict: KeyTested }>();
  async function test() {
    const { provider, id: model, baseUrl, key } = values;
    setTried({
      values,
      verdict: await api.post<KeyTested>('/api/auth/test', { provider, model, baseUrl, key: key.trim() || undefined }),
    });
  }
  return {
    button: (
      <Button icon={PlugZap} onClick={test}>
        {t.test}
      </Button>
    ),
    verdict: tried?.values === values && (
      <Notice tone={tried.verdict.ok ? 'ok' : 'danger'}>{tried.verdict.message}</Notice>
    ),
  };
}
