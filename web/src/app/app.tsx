import { effect } from '@preact/signals';
import { useEffect } from 'preact/hooks';
import { api, refusedToken, token } from '../lib/api';
import { caller, loadCaller } from '../lib/caller';
import { useLoad } from '../lib/load';
import { param, setParams } from '../lib/router';
import { refreshStatus, status, type Status } from '../lib/status';
import { ErrorState, Toasts } from '../ui';
import { Doorway } from './doorway';
import { Shell } from './shell';
import { canBeToken, TokenPrompt } from './token-prompt';
import './app.css';

const STATUS_REFRESH_MS = 10_000;

let replaced: { by: string; token: string } | undefined;

// A fragment is never sent to a server. The token leaves it at once, so that it is not bookmarked or shared.
effect(() => {
  const given = param('token');
  if (!given) return;
  if (canBeToken(given) && given !== token.peek()) {
    replaced = { by: given, token: token.peek() };
    token.value = given;
  }
  setParams({ token: null });
});

// An old link must not sign out a browser whose own token still holds.
effect(() => {
  if (refusedToken.value !== replaced?.by || !replaced.token) return;
  token.value = replaced.token;
  replaced = undefined;
});

export function App() {
  const isRefused = refusedToken.value === token.value;
  const health = useLoad(() => api.get<Pick<Status, 'state' | 'authRequired'>>('/healthz'), [isRefused, !token.value]);

  // A service that needs no token still refuses a revoked one, and the prompt could not be left.
  const isNeedless = isRefused && !health.isLoading && health.data?.authRequired === false;
  useEffect(() => void (isNeedless && (token.value = '')), [isNeedless]);

  function screen() {
    if (!health.data)
      return health.error ? (
        <Doorway>
          <ErrorState error={health.error} onRetry={health.reload} />
        </Doorway>
      ) : null;
    const needsToken = isRefused || (health.data.authRequired && !token.value);
    return needsToken ? <TokenPrompt isOneTime={health.data.state !== 'ready'} /> : <Unlocked />;
  }

  return (
    <>
      {screen()}
      <Toasts />
    </>
  );
}

/** Both depend on the token. */
const loadStanding = () => Promise.all([refreshStatus(), loadCaller()]);

function Unlocked() {
  const { data, error, reload } = useLoad(loadStanding, [token.value], () => STATUS_REFRESH_MS);
  if (data && caller.value && status.value) return <Shell key={caller.value.name} status={status.value} />;
  return error ? (
    <Doorway>
      <ErrorState error={error} onRetry={reload} />
    </Doorway>
  ) : null;
}
