import { Pencil } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path, update } from '../lib/api';
import { may } from '../lib/caller';
import { useLoad } from '../lib/load';
import { href, navigate, param } from '../lib/router';
import type { Entry, EntryAdded } from '../lib/schema';
import {
  Badge,
  Button,
  Code,
  common,
  Denial,
  Dialog,
  hasDraft,
  LinkButton,
  Loaded,
  Notice,
  Prose,
  Time,
  toast,
} from '../ui';
import { draftKey, EntryForm, type EntryChanges } from './entry-form';
import { entryLink } from './links';
import { ActionButton, EntryBadge, isReopened, titleOf } from './review';
import { t } from './strings';
import { TieForm, Ties } from './ties';

function TakenBack({ entry }: { entry: Entry }) {
  if (!entry.retraction) return null;
  const { conversation, reason, replacedBy, at } = entry.retraction;
  return (
    <Notice tone="warn">
      <div class="stack tight">
        <strong>
          {t.takenBackWhy} {entry.status === 'approved' && !entry.deletedAt && t.stillOffered}
        </strong>
        <p class="prewrap">
          <Prose text={reason} />
        </p>
        <div class="row">
          <LinkButton small href={href(path`/sessions/${conversation}`)}>
            {t.openConversation}
          </LinkButton>
          {replacedBy && (
            <LinkButton small href={entryLink(replacedBy)}>
              {t.openReplacement}
            </LinkButton>
          )}
          <Time at={at} />
        </div>
      </div>
    </Notice>
  );
}

function People({ entry: { recordedBy, reviewedBy, reviewedAt } }: { entry: Entry }) {
  if (!recordedBy && !reviewedBy) return null;
  return (
    <div class="meta">
      {recordedBy && <span>{t.recordedBy(recordedBy)}</span>}
      {reviewedBy && (
        <span>
          {t.reviewedBy(reviewedBy)} {reviewedAt && <Time at={reviewedAt} />}
        </span>
      )}
    </div>
  );
}

function EntryText({ entry }: { entry: Entry }) {
  const { sourceRecordId, sourceRunId, duplicateOf, timesShown } = entry;
  const headline = titleOf(entry);
  const prose = [
    [t.problem, entry.problem.trim().slice(headline.length).trim()],
    [t.rootCause, entry.rootCause],
    [t.fix, entry.fix],
  ] as const;
  const code = [
    [t.evidence, entry.evidence.join('\n')],
    [t.repro, entry.repro],
  ] as const;
  return (
    <>
      <div class="stack tight">
        <h3 class="entry-problem prewrap">
          <Prose text={headline} />
        </h3>
        <div class="meta">
          <EntryBadge entry={entry} />
          {entry.confirmedBy && <Badge tone="ok">{t.confirmed}</Badge>}
          <span>{entry.repo}</span>
          <Time at={entry.createdAt} />
          {timesShown > 0 && <span>{t.timesShown(timesShown)}</span>}
          {sourceRecordId && (
            <span>
              <a href={href(path`/sessions/${sourceRecordId}`)}>{t.fromConversation}</a>
            </span>
          )}
          {sourceRunId && (
            <span>
              <a href={href(path`/runs/${sourceRunId}`)}>{t.fromRun}</a>
            </span>
          )}
        </div>
        <People entry={entry} />
      </div>
      <TakenBack entry={entry} />
      {Boolean(entry.proposedCauses?.length) && <Notice tone="warn">{t.tieProposedWhy}</Notice>}
      {duplicateOf && (
        <Notice
          tone="warn"
          action={
            <LinkButton small href={entryLink(duplicateOf)}>
              {t.openOther}
            </LinkButton>
          }
        >
          {t.duplicateWhy}
        </Notice>
      )}
      {prose.map(
        ([title, text]) =>
          text && (
            <div key={title} class="stack tight">
              <h4 class="caption">{title}</h4>
              <p class="prewrap">
                <Prose text={text} />
              </p>
            </div>
          ),
      )}
      {code.map(
        ([title, text]) =>
          text && (
            <div key={title} class="stack tight">
              <h4 class="caption">{title}</h4>
              <Code wrap text={text} />
            </div>
          ),
      )}
      {entry.tags.length > 0 && (
        <div class="row">
          {entry.tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </div>
      )}
    </>
  );
}

export function EntryDialog({ id, onChange }: { id: string; onChange: () => void }) {
  const resource = useLoad((signal) => api.get<Entry>(path`/api/kb/${id}`, {}, signal), [id]);
  const mayChange = may('administer');
  const wanted = hasDraft(draftKey(id)) ? 'edit' : param('run') ? 'tie' : 'read';
  const [mode, setMode] = useState<typeof wanted>(mayChange ? wanted : 'read');
  const read = () => setMode('read');
  const close = () => navigate(entryLink(), { replace: true });

  function changed() {
    resource.reload();
    read();
    onChange();
  }

  async function save(changesTo: (present: Entry) => EntryChanges) {
    const url = path`/api/kb/${id}`;
    await update(url, (present: Entry, headers) => {
      if (present.deletedAt) throw new Error(t.deletedMeanwhile);
      return api.put(url, { body: changesTo(present), headers });
    });
    toast.ok(t.saved);
    changed();
  }

  function reviewed() {
    onChange();
    // Undo comes here too, when the reader may be elsewhere.
    if (location.hash === entryLink(id)) close();
  }

  const action = { ids: [id], onDone: reviewed };
  return (
    <Dialog key={mode} title={{ read: t.entry, edit: t.editEntry, tie: t.addTie }[mode]} onClose={close}>
      <Loaded of={resource}>
        {(entry) =>
          mode === 'edit' ? (
            <EntryForm entry={entry} onSave={save} onCancel={changed} />
          ) : mode === 'tie' ? (
            <TieForm entry={entry} onChange={changed} onCancel={read} />
          ) : (
            <div class="stack">
              <EntryText entry={entry} />
              <Ties entry={entry} onChange={changed} onAdd={() => setMode('tie')} />
              <div class="form-end row entry-actions">
                {mayChange ? (
                  <ActionButton action={entry.deletedAt ? 'restore' : 'delete'} {...action} />
                ) : (
                  <Denial needs="administer">{t.cannotChange}</Denial>
                )}
                {mayChange && !entry.deletedAt && (
                  <>
                    <Button icon={Pencil} onClick={() => setMode('edit')}>
                      {common.edit}
                    </Button>
                    <span class="grow" />
                    {entry.status !== 'rejected' && <ActionButton action="reject" {...action} />}
                    {(entry.status !== 'approved' || isReopened(entry)) && (
                      <ActionButton action="approve" {...action} />
                    )}
                  </>
                )}
              </div>
            </div>
          )
        }
      </Loaded>
    </Dialog>
  );
}

export function NewEntryDialog({ onChange, onClose }: { onChange: () => void; onClose: () => void }) {
  async function add(changesTo: () => EntryChanges) {
    const { entry, outcome } = await api.post<EntryAdded>('/api/kb', changesTo());
    const awaitsOthers = entry.status === 'pending' && !may('administer');
    toast.ok(awaitsOthers ? `${t.outcome[outcome]}\n${t.awaitsReview}` : t.outcome[outcome]);
    onChange();
    onClose();
  }
  return (
    <Dialog title={t.add} onClose={onClose}>
      <EntryForm onSave={add} onCancel={onClose} />
    </Dialog>
  );
}
