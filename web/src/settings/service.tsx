import { useState } from 'preact/hooks';
import type { Config } from '../lib/schema';
import { Card, common, Form, Notice, TextField, useFields } from '../ui';
import { saveConfig } from './config';
import { t } from './strings';
import { TokenSettings } from './token';
import { Transfer } from './transfer';

const addressOf = ({ server }: Config) => ({ host: server.host, port: String(server.port) });

export function ServiceSettings({ config }: { config: Config }) {
  const fields = useFields('address', addressOf(config));
  const [warnings, setWarnings] = useState<string[]>([]);

  function apply(present: Config) {
    const { host, port } = fields.changesTo(addressOf(present));
    if (host) present.server.host = host.trim();
    if (port) present.server.port = Number(port);
  }

  const save = async () => setWarnings((await saveConfig(apply)).warnings);
  return (
    <>
      <TokenSettings />
      <Card title={t.address} description={t.addressWhy}>
        <Form fields={fields} submit={common.save} onSubmit={save}>
          <div class="field-row">
            <TextField required label={t.host} {...fields.bind('host')} />
            <TextField required label={t.port} range={{ min: 0, max: 65_535 }} {...fields.bind('port')} />
          </div>
          {warnings.length > 0 && !fields.isChanged && <Notice tone="warn">{t.savedBut(warnings.join('; '))}</Notice>}
        </Form>
      </Card>
      <Transfer />
    </>
  );
}
