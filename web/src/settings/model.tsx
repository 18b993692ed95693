import { useList } from '../lib/lists';
import type { Config, Provider } from '../lib/schema';
import { Card, common, Form, Loaded, TextField, useFields } from '../ui';
import { saveConfig } from './config';
import { Keys } from './keys';
import { ModelFields, modelOf, modelValues, useModelTest } from './model-fields';
import { t } from './strings';

const LIMITS = ['maxTurns', 'maxTokens', 'maxSeconds', 'contextTokens', 'maxRunning', 'maxQueued'] as const;
type Limit = (typeof LIMITS)[number];

function Limits({ agent }: Pick<Config, 'agent'>) {
  const { values, bind } = useFields(
    Object.fromEntries(LIMITS.map((name) => [name, String(agent[name])])) as Record<Limit, string>,
  );
  const save = () => saveConfig((config) => LIMITS.forEach((name) => (config.agent[name] = Number(values[name]))));
  return (
    <Card title={t.limits} description={t.limitsWhy}>
      <Form submit={common.save} onSubmit={save}>
        <div class="limits">
          {LIMITS.map((name) => (
            <TextField
              key={name}
              required
              label={t.limit[name]}
              range={{ min: name === 'maxQueued' ? 0 : 1 }}
              {...bind(name)}
            />
          ))}
        </div>
      </Form>
    </Card>
  );
}

export function ModelSettings({ config: { model, agent } }: { config: Config }) {
  const providers = useList<Provider>('/api/providers');
  const fields = useFields(modelValues(model));
  const { provider, baseUrl } = fields.values;
  const isSaved = provider === model.provider && baseUrl === (model.baseUrl ?? '');
  const test = useModelTest(fields.values);
  const save = () => saveConfig((config) => Object.assign(config.model, modelOf(fields.values)));
  return (
    <Loaded of={providers}>
      {(all) => (
        <>
          <Card title={t.model}>
            <Form submit={common.save} onSubmit={save} actions={test.button}>
              <ModelFields providers={all} fields={fields} />
              {test.verdict}
            </Form>
          </Card>
          <Keys providers={all} usual={provider} unsaved={isSaved ? undefined : { provider, baseUrl }} />
          <Limits agent={agent} />
        </>
      )}
    </Loaded>
  );
}
