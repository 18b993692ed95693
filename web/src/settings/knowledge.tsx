import type { Config } from '../lib/schema';
import { Card, Checkbox, common, Form, TextField, useFields } from '../ui';
import { saveConfig } from './config';
import { t } from './strings';

const valuesOf = ({ knowledge: { autoExtract, reviewRequired, retrieval } }: Config) => ({
  autoExtract,
  reviewRequired,
  topK: String(retrieval.topK),
  minScore: String(retrieval.minScore),
  embedder:
    typeof retrieval.embedder === 'object' ? JSON.stringify(retrieval.embedder) : String(retrieval.embedder ?? ''),
});

export function KnowledgeSettings({ config }: { config: Config }) {
  const fields = useFields('knowledge', valuesOf(config));
  const { bind } = fields;

  function apply(present: Config) {
    const { topK, minScore, embedder, ...switches } = fields.changesTo(valuesOf(present));
    const { retrieval } = Object.assign(present.knowledge, switches);
    if (topK) retrieval.topK = Number(topK);
    if (minScore) retrieval.minScore = Number(minScore);
    if (embedder !== undefined) retrieval.embedder = embedder.trim() || undefined;
  }

  return (
    <Card title={t.learning}>
      <Form fields={fields} submit={common.save} onSubmit={() => saveConfig(apply)}>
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
        {typeof config.knowledge.retrieval.embedder === 'object' ? (
          <p class="muted">{t.embedderInFile}</p>
        ) : (
          <TextField optional label={t.embedder} hint={t.embedderHint} {...bind('embedder')} />
        )}
      </Form>
    </Card>
  );
}
