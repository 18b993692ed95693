import type { Config } from '../lib/schema';
import { Card, Checkbox, common, Form, TextField, useFields } from '../ui';
import { saveConfig } from './config';
import { t } from './strings';

export function KnowledgeSettings({ config }: { config: Config }) {
  const { autoExtract, reviewRequired, retrieval } = config.knowledge;
  // An embedder with settings of its own is an object, which this form leaves alone.
  const embedder = retrieval.embedder ?? '';
  const isNamed = typeof embedder === 'string';
  const { values, bind } = useFields({
    autoExtract,
    reviewRequired,
    topK: String(retrieval.topK),
    minScore: String(retrieval.minScore),
    embedder: isNamed ? embedder : '',
  });

  function apply({ knowledge }: Config) {
    knowledge.autoExtract = values.autoExtract;
    knowledge.reviewRequired = values.reviewRequired;
    knowledge.retrieval.topK = Number(values.topK);
    knowledge.retrieval.minScore = Number(values.minScore);
    if (isNamed) knowledge.retrieval.embedder = values.embedder.trim() || undefined;
  }

  return (
    <Card title={t.learning}>
      <Form submit={common.save} onSubmit={() => saveConfig(apply)}>
        <Checkbox label={t.autoExtract} {...bind('autoExtract')} />
        <Checkbox label={t.reviewRequired} hint={t.reviewRequiredHint} {...bind('reviewRequired')} />
        <div class="field-row">
          <TextField required label={t.topK} range={{ min: 1, max: 1000 }} {...bind('topK')} />
          <TextField
            required
            label={t.minScore}
            hint={t.minScoreHint}
            range={{ min: 0, max: 1, step: 'any' }}
            {...bind('minScore')}
          />
        </div>
        {isNamed ? (
          <TextField optional label={t.embedder} hint={t.embedderHint} {...bind('embedder')} />
        ) : (
          <p class="muted">{t.embedderInFile}</p>
        )}
      </Form>
    </Card>
  );
}
