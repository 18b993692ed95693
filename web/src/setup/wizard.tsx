import { Check } from 'lucide-preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { api } from '../lib/api';
import { changeAuthToken } from '../lib/caller';
import { hrefWith, navigate, param, setParams } from '../lib/router';
import type { Config, ConfigSaved, Provider } from '../lib/schema';
import { tryRefreshStatus, status } from '../lib/status';
import { ModelFields, modelOf, modelValues, useModelTest } from '../settings/model-fields';
import { RepoFields, repoValues, withChanges } from '../settings/repo-fields';
import { t as settings } from '../settings/strings';
import { chosenToken } from '../settings/token';
import { Button, Checkbox, dropDrafts, Form, Notice, TextField, useFields } from '../ui';
import { leave, type Outcome } from './done';
import { t } from './strings';

/** The address leads no further than this step, as the answers before it are checked. A reload forgets them all. */
let reached = 0;

function Steps({ current }: { current: number }) {
  return (
    <ol class="steps plain-list" aria-label={t.progress}>
      {t.steps.map((name, index) => (
        <li key={index} aria-current={index === current ? 'step' : undefined} data-done={index < current}>
          <span class="step-number">{index < current ? <Check /> : index + 1}</span>
          {name}
        </li>
      ))}
    </ol>
  );
}

function keyHint(provider?: Provider) {
  if (provider?.hasKey) return t.keyKnown;
  return provider?.needsKey ? t.keyHint : t.keyUnneeded;
}

/** Each step is checked as it is left, and nothing is written before the last. The address holds the step, for Back. */
export function Wizard({
  defaults,
  providers,
  onDone,
}: {
  defaults: Config;
  providers: Provider[];
  onDone: (outcome: Outcome) => void;
}) {
  const asked = Math.max(Number.parseInt(param('step'), 10) - 1 || 0, 0);
  const step = Math.min(asked, reached);
  useLayoutEffect(() => void (asked > step && setParams({ step: step + 1, skipped: null })));
  const model = useFields('setup model', modelValues(defaults.model));
  const repo = useFields('setup repo', repoValues());
  const { autoExtract, reviewRequired } = defaults.knowledge;
  const access = useFields('setup access', { authToken: '', autoExtract, reviewRequired });
  const test = useModelTest(model.values);
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => body.current?.querySelector<HTMLElement>('input, select')?.focus(), [step]);

  function goTo(next: number, skipped = false) {
    reached = Math.max(reached, next);
    navigate(hrefWith({ step: next + 1, skipped }));
  }

  /** The answers up to the present step. */
  function setup() {
    const { authToken, ...knowledge } = access.values;
    const hasRepo = step === 1 || (step === 2 && !param('skipped'));
    const config = {
      ...defaults,
      model: modelOf(model.values),
      repos: hasRepo ? [withChanges(repo.values)] : [],
      knowledge: { ...defaults.knowledge, ...knowledge },
      server: { ...defaults.server, authToken: (step === 2 && chosenToken(authToken)) || undefined },
    };
    return { config, key: model.values.key || undefined };
  }

  async function next() {
    await api.post('/api/setup', setup(), { dryRun: true }).finally(tryRefreshStatus);
    goTo(step + 1);
  }

  async function finish() {
    const saved = await changeAuthToken(
      () => api.post<ConfigSaved>('/api/setup', setup()),
      ({ authToken }) => authToken ?? access.values.authToken.trim(),
    ).finally(tryRefreshStatus);
    onDone({ token: saved.authToken, repo: saved.config.repos[0]?.name });
    dropDrafts('setup ');
  }

  function giveUp() {
    dropDrafts('setup ');
    leave();
  }

  const back = <Button onClick={() => goTo(step - 1)}>{t.back}</Button>;
  const notNow = status.value!.state === 'viewing' && (
    <Button variant="ghost" onClick={giveUp}>
      {t.leave}
    </Button>
  );
  return (
    <>
      <h1>{t.title}</h1>
      <Steps current={step} />
      {status.value!.state === 'ready' && (
        <Notice
          tone="warn"
          action={
            <Button small onClick={giveUp}>
              {t.open}
            </Button>
          }
        >
          {t.doneElsewhere}
        </Notice>
      )}
      <div ref={body} onInput={() => (reached = step)}>
        {step === 0 && (
          <Form
            submit={t.next}
            onSubmit={next}
            actions={
              <>
                {test.button}
                {notNow}
              </>
            }
          >
            <p class="muted">{t.modelWhy}</p>
            <ModelFields providers={providers} fields={model}>
              <TextField
                optional
                secret
                mono
                label={settings.key}
                hint={keyHint(providers.find(({ id }) => id === model.values.provider))}
                {...model.bind('key')}
              />
            </ModelFields>
            {test.verdict}
          </Form>
        )}
        {step === 1 && (
          <Form
            submit={t.next}
            onSubmit={next}
            actions={
              <>
                {back}
                <Button variant="ghost" onClick={() => goTo(2, true)}>
                  {t.skip}
                </Button>
              </>
            }
          >
            <p class="muted">{t.repoWhy}</p>
            <RepoFields fields={repo} />
          </Form>
        )}
        {step === 2 && (
          <Form submit={t.finish} onSubmit={finish} actions={back}>
            <p class="muted">{t.accessWhy}</p>
            <TextField optional mono label={settings.token} hint={t.tokenHint} {...access.bind('authToken')} />
            <Checkbox label={settings.autoExtract} {...access.bind('autoExtract')} />
            <Checkbox
              label={settings.reviewRequired}
              hint={settings.reviewRequiredHint}
              {...access.bind('reviewRequired')}
            />
          </Form>
        )}
      </div>
    </>
  );
}
