import { useList } from '../lib/lists';
import type { Config, Provider } from '../lib/schema';
import { Card, common, Form, Loaded, TextField, useFields } from '../ui';
import { saveConfig } from './config';
import { Keys } from './keys';
import { ModelFields, modelOf, modelValues, useModelTest } from './model-fields';
import { t } from './strings';

const LIMITS = ['maxTurns', 'maxTokens', 'maxSeconds', 'contextTokens', 'maxRunning', 'maxQueued'] as const;
type Limit = (typeof LIMITS)[number];

const limitsOf = ({ agent }: Config) =>
  Object.fromEntries(LIMITS.map((name) => [name, String(agent[name])])) as Record<Limit, string>;

function Limits({ config }: { config: Config }) {
  const fields = useFields('limits', limitsOf(config));
  function apply(present: Config) {
    for (const [name, text] of Object.entries(fields.changesTo(limitsOf(present))))
      present.agent[name as Limit] = Number(text);
  }
  return (
    <Card title={t.limits} description={t.limitsWhy}>
      <Form fields={fields} submit={common.save} onSubmit={() => saveConfig(apply)}>
        <div class="limits">
          {LIMITS.map((name) => (
            <TextField
              key={name}
              required
              label={t.limit[name]}
              range={{ min: name === 'maxQueued' ? 0 : 1 }}
              {...fields.bind(name)}
            />
          ))}
        </div>
      </Form>
    </Card>
  );
}

export function ModelSettings({ config }: { config: Config }) {
  const providers = useList<Provider>('/api/providers');
  const saved = modelValues(config.model);
  const fields = useFields('model', saved);
  const { provider, baseUrl } = fields.values;
  const isSaved = provider === saved.provider && baseUrl === saved.baseUrl;
  const test = useModelTest(fields.values);

  function apply(present: Config) {
    const theirs = modelValues(present.model);
    Object.assign(present.model, modelOf({ ...theirs, ...fields.changesTo(theirs, ['provider', 'baseUrl', 'id']) }));
  }

  return (
    <Loaded of={providers}>
      {(all) => (
        <>
          <Card title={t.model}>
            <Form fields={fields} submit={common.save} onSubmit={() => saveConfig(apply)} actions={test.button}>
              <ModelFields providers={all} fields={fields} />
              {test.verdict}
            </Form>
          </Card>
          <Keys
            providers={all}
            usual={provider}
            unsaved={isSaved ? undefined : { provider, baseUrl }}
            onChange={test.forget}
          />
          <Limits config={config} />
        </>
      )}
    </Loaded>
  );
}
