import { MessageSquare } from 'lucide-preact';
import { EntryOfConclusion } from '../conversation/entry';
import { isActive } from '../conversation/events';
import { useConversation } from '../conversation/follow';
import { AbortButton, StatusBadge } from '../conversation/session-list';
import { t as shared } from '../conversation/strings';
import { path } from '../lib/api';
import { formatCount, formatDate } from '../lib/format';
import { href, navigate } from '../lib/router';
import type { Session } from '../lib/schema';
import { Card, common, CopyButton, Facts, LinkButton, Loaded, Notice, Page } from '../ui';
import { DeleteButton } from './delete';
import { Player } from './player';
import { t } from './strings';

function Details({ session }: { session: Session }) {
  const { usage, runIds, kbEntryId } = session;
  const runs = runIds.map((id) => (
    <a key={id} class="mono truncate" href={href(path`/runs/${id}`)}>
      {id}
    </a>
  ));
  return (
    <Card title={t.details}>
      <Facts
        rows={[
          [common.status, <StatusBadge key="status" status={session.status} />],
          [common.repository, session.repo],
          [t.asked, formatDate(session.createdAt)],
          [t.model, session.model],
          [t.turns, formatCount(usage.turns)],
          [t.tokensIn, formatCount(usage.inputTokens)],
          [t.tokensOut, formatCount(usage.outputTokens)],
          [t.cached, usage.cacheReadTokens > 0 && formatCount(usage.cacheReadTokens)],
          [t.runs, runs.length > 0 && <div class="stack tight">{runs}</div>],
          [t.entry, kbEntryId && <EntryOfConclusion key={kbEntryId} id={kbEntryId} />],
          [
            t.id,
            <div key="id" class="session-id">
              <code class="truncate">{session.id}</code>
              <CopyButton text={session.id} />
            </div>,
          ],
        ]}
      />
    </Card>
  );
}

export function SessionDetail({ id }: { id: string }) {
  const conversation = useConversation(id);
  const { data } = conversation;
  const actions = data && (
    <>
      {isActive(data.status) ? (
        <AbortButton id={id} />
      ) : (
        <DeleteButton id={id} onDone={() => navigate(href('/sessions'), { replace: true })} />
      )}
      <LinkButton icon={MessageSquare} needs="contribute" href={href(path`/chat/${id}`)}>
        {t.continueIt}
      </LinkButton>
    </>
  );
  return (
    <Page
      title={data?.question.slice(0, 300) ?? t.conversation}
      back={{ href: href('/sessions'), label: t.title }}
      actions={actions}
    >
      {conversation.isReconnecting && <Notice tone="warn">{shared.reconnecting}</Notice>}
      <Loaded of={conversation}>
        {(loaded) => (
          <div class="session-detail">
            <Player events={loaded.events} />
            <Details session={loaded} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
