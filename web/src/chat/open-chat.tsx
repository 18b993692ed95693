import { ArrowDown, History, Plus } from 'lucide-preact';
import { EntryOfConclusion } from '../conversation/entry';
import { isActive } from '../conversation/events';
import { useConversation } from '../conversation/follow';
import { useScrollToEnd } from '../conversation/scroll';
import { AbortButton, StatusBadge } from '../conversation/session-list';
import { steer } from '../conversation/stream';
import { t as shared } from '../conversation/strings';
import { Transcript } from '../conversation/transcript';
import { path } from '../lib/api';
import { may } from '../lib/caller';
import { href } from '../lib/router';
import type { SessionDetail } from '../lib/schema';
import { Button, Denial, LinkButton, Loaded, Notice, useTitle } from '../ui';
import { Composer } from './composer';
import { t } from './strings';

function Header({ conversation }: { conversation?: SessionDetail }) {
  const title = conversation?.question ?? t.chat;
  useTitle(title.slice(0, 80));
  return (
    <header class="chat-header">
      <div class="grow">
        <h1 class="truncate">{title}</h1>
        {conversation && (
          <div class="meta">
            <span>{conversation.repo}</span>
            {conversation.model && <span class="wide-only">{conversation.model}</span>}
          </div>
        )}
      </div>
      <span role="status">{conversation && <StatusBadge status={conversation.status} />}</span>
      {conversation && <LinkButton icon={History} label={t.details} href={href(path`/sessions/${conversation.id}`)} />}
      <LinkButton icon={Plus} label={t.newChat} needs="contribute" href={href('/chat')} />
    </header>
  );
}

export function OpenChat({ id }: { id: string }) {
  const conversation = useConversation(id);
  const { data } = conversation;
  const isRunning = data !== undefined && isActive(data.status);
  const { isAway, toEnd } = useScrollToEnd(data && data.events.length + Number(Boolean(data.kbEntryId)));

  async function send(message: string) {
    await steer(id, message);
    conversation.reload();
    toEnd();
  }

  return (
    <div class="chat">
      <Header conversation={data} />
      <div class="chat-body stack">
        <Loaded of={conversation}>{({ events }) => <Transcript events={events} />}</Loaded>
        {data?.kbEntryId && !isRunning && (
          <div class="chat-entry muted small">
            <EntryOfConclusion key={data.kbEntryId} id={data.kbEntryId} />
          </div>
        )}
      </div>
      {data && (
        <div class="chat-footer stack tight">
          {isAway && (
            <div class="chat-to-end">
              <Button icon={ArrowDown} label={t.toEnd} onClick={toEnd} />
            </div>
          )}
          {conversation.isReconnecting && <Notice tone="warn">{shared.reconnecting}</Notice>}
          {may('contribute') ? (
            <Composer
              draftKey={`message ${id}`}
              label={t.message}
              placeholder={isRunning ? t.steerHint : t.followUpHint}
              action={isRunning ? t.steer : t.send}
              rows={1}
              onSend={send}
            >
              <span class="grow muted small">
                <span class="wide-only">{t.keys}</span>
              </span>
              {isRunning && <AbortButton id={id} />}
            </Composer>
          ) : (
            <Denial needs="contribute">{t.cannotWrite}</Denial>
          )}
        </div>
      )}
    </div>
  );
}
