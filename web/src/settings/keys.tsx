import { Plus, Trash2 } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { useList } from '../lib/lists';
import type { KeyStatus, KeyTested, Provider } from '../lib/schema';
import { refreshStatus } from '../lib/status';
import {
  Badge,
  Button,
  Card,
  common,
  Confirm,
  Dialog,
  Form,
  hasDraft,
  Loaded,
  Select,
  TextField,
  toast,
  useFields,
} from '../ui';
import { config } from './config';
import { providerOptions, verdictOf } from './model-fields';
import { t } from './strings';

async function tryKey(provider: string) {
  const { tone, text } = verdictOf(await api.post<KeyTested>('/api/auth/test', { provider }));
  toast[tone === 'ok' ? 'ok' : 'error'](text);
}

/** An endpoint that is typed into the form and not saved yet. A new key of its provider is meant for it. */
interface Address {
  provider: string;
  baseUrl: string;
}

interface KeyDialogProps {
  providers: Provider[];
  provider: string;
  unsaved?: Address;
  onSaved: () => Promise<unknown>;
  onClose: () => void;
}

const draftKey = (provider: string) => `key ${provider}`;

function KeyDialog({ providers, provider, unsaved, onSaved, onClose }: KeyDialogProps) {
  const fields = useFields(draftKey(provider), { provider, key: '' });
  const { values, bind } = fields;
  const baseUrl = unsaved?.provider === values.provider ? unsaved.baseUrl : undefined;
  return (
    <Dialog size="small" title={t.key} onClose={onClose}>
      <Form
        fields={fields}
        submit={common.save}
        onSubmit={() =>
          api
            .post('/api/auth', { ...values, baseUrl })
            .then(onSaved)
            .then(onClose)
        }
        onCancel={onClose}
      >
        <Select label={t.provider} options={providerOptions(providers, provider)} {...bind('provider')} />
        <TextField secret required autofocus mono label={t.key} {...bind('key')} />
      </Form>
    </Dialog>
  );
}

interface KeysProps {
  providers: Provider[];
  usual: string;
  unsaved?: Address;
  onChange: () => void;
}

export function Keys({ providers, usual, unsaved, onChange }: KeysProps) {
  const keys = useList<KeyStatus>('/api/auth', config.value);
  const [setting, setSetting] = useState(
    () => [usual, ...providers.map(({ id }) => id)].find((id) => hasDraft(draftKey(id))) ?? '',
  );
  const [removing, setRemoving] = useState('');
  const nameOf = (id: string) => providers.find((provider) => provider.id === id)?.name ?? id;

  function changed() {
    keys.reload();
    onChange();
    toast.ok(t.saved);
    return refreshStatus();
  }

  const row = ({ provider, source, isForAnotherEndpoint }: KeyStatus) =>
    source && (
      <li key={provider}>
        <div class="grow row">
          <strong>{nameOf(provider)}</strong>
          <Badge>{t.keyFrom[source]}</Badge>
          {isForAnotherEndpoint && (
            <Badge tone="warn" title={t.keyElsewhereWhy}>
              {t.keyElsewhere}
            </Badge>
          )}
        </div>
        <div class="row">
          <Button small onClick={() => tryKey(provider)}>
            {t.testKey}
          </Button>
          <Button small onClick={() => setSetting(provider)}>
            {t.replaceKey}
          </Button>
          {source === 'file' && (
            <Button small icon={Trash2} label={t.removeKey(nameOf(provider))} onClick={() => setRemoving(provider)} />
          )}
        </div>
      </li>
    );
  return (
    <Card
      flush
      title={t.keys}
      description={t.keysWhy}
      actions={
        <Button icon={Plus} onClick={() => setSetting(usual)}>
          {t.addKey}
        </Button>
      }
    >
      <Loaded of={keys}>
        {(all) =>
          all.some(({ hasKey }) => hasKey) ? (
            <ul class="link-list">{all.map(row)}</ul>
          ) : (
            <p class="card-body muted">{t.noKeys}</p>
          )
        }
      </Loaded>
      {setting && (
        <KeyDialog
          providers={providers}
          provider={setting}
          unsaved={unsaved}
          onSaved={changed}
          onClose={() => setSetting('')}
        />
      )}
      {removing && (
        <Confirm
          title={t.removeKey(nameOf(removing))}
          action={t.remove}
          onConfirm={() => api.delete(path`/api/auth/${removing}`).then(changed)}
          onClose={() => setRemoving('')}
        >
          {t.removeKeyWhy}
        </Confirm>
      )}
    </Card>
  );
}
