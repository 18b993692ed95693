import { KeyRound, Plus } from 'lucide-preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { caller, roleNames } from '../lib/caller';
import { useList } from '../lib/lists';
import type { CreatedToken, Token } from '../lib/schema';
import { status } from '../lib/status';
import { Badge, Button, Card, Code, common, Confirm, Empty, hasDraft, Loaded, Notice, Time, toast } from '../ui';
import { DRAFT_KEY, NamedTokenDialog } from './named-token-dialog';
import { t } from './strings';

const TONES = { read: 'neutral', contribute: 'info', administer: 'accent' } as const;

const isOwn = (name: string) => name === caller.value?.name;

/** It stands on the page, as an Escape too many would close a dialog over the only copy. */
function Secret({ made, onDone }: { made: CreatedToken; onDone: () => void }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current!.scrollIntoView({ block: 'nearest' }), []);
  return (
    <div ref={element} role="group" aria-label={t.secretOf(made.name)}>
      <Notice tone="ok">
        <div class="stack tight">
          <strong>{t.secretOf(made.name)}</strong>
          <Code wrap text={made.token} />
          <p class="small">{t.secretHint(location.origin)}</p>
          <div class="row">
            <Button small onClick={onDone}>
              {t.secretDone}
            </Button>
          </div>
        </div>
      </Notice>
    </div>
  );
}

function TokenRow({ token, onRevoke }: { token: Token; onRevoke: () => void }) {
  const { name, role, repos, createdAt, createdBy, revokedAt } = token;
  return (
    <li>
      <div class="grow repo-facts">
        <div class="row">
          <strong class={revokedAt ? 'truncate muted' : 'truncate'}>{name}</strong>
          <Badge tone={revokedAt ? 'neutral' : TONES[role]}>{roleNames[role]}</Badge>
          {isOwn(name) && <Badge tone="ok">{t.ownToken}</Badge>}
        </div>
        <p class="small prewrap">{repos?.join(', ') ?? common.allRepositories}</p>
        <p class="muted small prewrap">
          {t.madeBy(createdBy)} <Time at={createdAt} />
        </p>
      </div>
      {revokedAt ? (
        <span class="muted small">
          {t.revoked} <Time at={revokedAt} />
        </span>
      ) : (
        <Button small label={t.revokeToken(name)} onClick={onRevoke}>
          {t.revoke}
        </Button>
      )}
    </li>
  );
}

export function NamedTokens() {
  const tokens = useList<Token>('/api/tokens');
  const [isAdding, setAdding] = useState(hasDraft(DRAFT_KEY));
  const [made, setMade] = useState<CreatedToken[]>([]);
  const [revoking, setRevoking] = useState('');
  const forget = (name: string) => setMade((all) => all.filter((token) => token.name !== name));

  function added(token: CreatedToken) {
    setMade((all) => [token, ...all]);
    tokens.reload();
  }

  async function revoke() {
    await api.delete(path`/api/tokens/${revoking}`);
    toast.ok(t.tokenRevoked(revoking));
    forget(revoking);
    tokens.reload();
  }

  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      {t.addToken}
    </Button>
  );
  return (
    <>
      {!status.value!.authRequired && <Notice tone="warn">{t.tokensLimitNobody}</Notice>}
      {made.map((token) => (
        <Secret key={token.name} made={token} onDone={() => forget(token.name)} />
      ))}
      <Card flush title={t.namedTokens} description={t.namedTokensWhy} actions={add}>
        <Loaded of={tokens}>
          {(all) =>
            all.length > 0 ? (
              <ul class="link-list">
                {all
                  .toSorted((a, b) => Number(Boolean(a.revokedAt)) - Number(Boolean(b.revokedAt)))
                  .map((token) => (
                    <TokenRow key={token.name} token={token} onRevoke={() => setRevoking(token.name)} />
                  ))}
              </ul>
            ) : (
              <Empty icon={KeyRound} title={t.noTokens}>
                {t.noTokensWhy}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {isAdding && <NamedTokenDialog onAdded={added} onClose={() => setAdding(false)} />}
      {revoking && (
        <Confirm title={t.revokeToken(revoking)} action={t.revoke} onConfirm={revoke} onClose={() => setRevoking('')}>
          {t.revokeWhy} {isOwn(revoking) && <strong>{t.revokeOwnWhy}</strong>}
        </Confirm>
      )}
    </>
  );
}
