import { RefreshCw } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api } from '../lib/api';
import { changeAuthToken, hasNamedToken } from '../lib/caller';
import { refreshStatus, status } from '../lib/status';
import type { NewToken as Regenerated } from '../lib/schema';
import {
  Button,
  Card,
  Code,
  common,
  Confirm,
  Dialog,
  FieldError,
  Form,
  hasDraft,
  Notice,
  TextField,
  useFields,
} from '../ui';
import { HIDDEN, saveConfig } from './config';
import { t } from './strings';

export function NewToken({ token }: { token: string }) {
  return (
    <div class="stack tight" role="group" aria-label={t.newToken}>
      <strong class="small">{t.newToken}</strong>
      <Code wrap text={token} />
      <p class="muted small">
        {t.newTokenHint} {!hasNamedToken() && t.browserHasIt}
      </p>
    </div>
  );
}

/** The service would read the placeholder as "keep the present one". */
export function chosenToken(text: string) {
  if (text.trim() === HIDDEN) throw new FieldError({ authToken: t.noPlaceholder });
  return text;
}

function ChooseToken({ onSaved, onClose }: { onSaved: () => void; onClose: () => void }) {
  const fields = useFields('token', { authToken: '' });
  const save = () =>
    saveConfig(({ server }) => (server.authToken = chosenToken(fields.values.authToken)))
      .then(onSaved)
      .then(onClose);
  return (
    <Dialog size="small" title={t.chooseToken} onClose={onClose}>
      <Form fields={fields} submit={common.save} onSubmit={save} onCancel={onClose}>
        <TextField required autofocus mono label={t.token} hint={t.regenerateWhy} {...fields.bind('authToken')} />
      </Form>
    </Dialog>
  );
}

export function TokenSettings() {
  const [dialog, setDialog] = useState<'regenerate' | 'choose' | undefined>(hasDraft('token') ? 'choose' : undefined);
  const [made, setMade] = useState('');
  const close = () => setDialog(undefined);

  async function regenerate() {
    const { authToken } = await changeAuthToken(
      () => api.post<Regenerated>('/api/config/regenerate-token'),
      (answer) => answer.authToken,
    );
    setMade(authToken);
    await refreshStatus();
  }

  return (
    <Card title={t.token} description={t.tokenWhy}>
      {!status.value!.authRequired && <Notice tone="warn">{t.noToken}</Notice>}
      {made && <NewToken token={made} />}
      <div class="row">
        <Button icon={RefreshCw} onClick={() => setDialog('regenerate')}>
          {t.regenerate}
        </Button>
        <Button onClick={() => setDialog('choose')}>{t.chooseToken}</Button>
      </div>
      {dialog === 'regenerate' && (
        <Confirm title={t.regenerateTitle} action={t.regenerate} onConfirm={regenerate} onClose={close}>
          {t.regenerateWhy}
        </Confirm>
      )}
      {dialog === 'choose' && <ChooseToken onSaved={() => setMade('')} onClose={close} />}
    </Card>
  );
}
