import { Download } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, changeToken, download } from '../lib/api';
import type { Config, ConfigSaved } from '../lib/schema';
import { Button, Card, common, Confirm, FileButton, Form, TextField, useFields } from '../ui';
import { announce, saveConfig } from './config';
import { t } from './strings';
import { TokenSettings } from './token';

async function exportConfig() {
  const config = await api.get<Config>('/api/config/export');
  download('config.json', new Blob([JSON.stringify(config, null, 2)], { type: 'application/json' }));
}

const addressOf = ({ server }: Config) => ({ host: server.host, port: String(server.port) });

export function ServiceSettings({ config }: { config: Config }) {
  const { values, bind, change } = useFields(addressOf(config));
  const [chosen, setChosen] = useState<File>();
  const save = () =>
    saveConfig(({ server }) => Object.assign(server, { host: values.host.trim(), port: Number(values.port) }));

  // The file goes as it is, since it may have comments.
  async function importConfig() {
    const saved = await changeToken(
      () => api.post<ConfigSaved>('/api/config/import', chosen),
      ({ authToken }) => authToken,
    );
    change(addressOf(saved.config));
    await announce(saved);
  }

  return (
    <>
      <TokenSettings />
      <Card title={t.address} description={t.addressWhy}>
        <Form submit={common.save} onSubmit={save}>
          <div class="field-row">
            <TextField required label={t.host} {...bind('host')} />
            <TextField required label={t.port} range={{ min: 0, max: 65_535 }} {...bind('port')} />
          </div>
        </Form>
      </Card>
      <Card title={t.move} description={t.moveWhy}>
        <div class="row">
          <Button icon={Download} onClick={exportConfig}>
            {t.export}
          </Button>
          <FileButton onChoose={setChosen}>{t.import}</FileButton>
        </div>
      </Card>
      {chosen && (
        <Confirm title={t.importTitle} action={t.import} onConfirm={importConfig} onClose={() => setChosen(undefined)}>
          {t.importWhy(chosen.name)}
        </Confirm>
      )}
    </>
  );
}
