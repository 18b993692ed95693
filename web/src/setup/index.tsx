import { useEffect, useState } from 'preact/hooks';
import { Doorway } from '../app/doorway';
import { useList } from '../lib/lists';
import { useLoad } from '../lib/load';
import type { Provider } from '../lib/schema';
import { status } from '../lib/status';
import { loadConfig } from '../settings/config';
import { dropDrafts, Loaded, toast, useTitle } from '../ui';
import { Done, leave, type Outcome } from './done';
import { t } from './strings';
import { Wizard } from './wizard';
import './setup.css';

export default function Setup() {
  const config = useLoad(loadConfig, []);
  const providers = useList<Provider>('/api/providers');
  const [outcome, setOutcome] = useState<Outcome>();
  useTitle(t.title);
  // An old link must not overwrite a config that exists.
  useEffect(() => {
    if (status.value!.state !== 'ready') return;
    if (dropDrafts('setup ')) toast.error(t.doneElsewhere);
    leave();
  }, []);

  return (
    <Doorway wide>
      {outcome ? (
        <Done {...outcome} />
      ) : (
        <Loaded of={config}>
          {(defaults) => (
            <Loaded of={providers}>
              {(all) => <Wizard defaults={defaults} providers={all} onDone={setOutcome} />}
            </Loaded>
          )}
        </Loaded>
      )}
    </Doorway>
  );
}
