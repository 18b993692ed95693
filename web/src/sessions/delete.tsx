import { Trash2 } from 'lucide-preact';
import { useState } from 'preact/hooks';
import { api, path } from '../lib/api';
import { Button, Confirm, dropDrafts, toast } from '../ui';
import { t } from './strings';

export function DeleteButton({ id, onDone }: { id: string; onDone: () => void }) {
  const [isAsking, setAsking] = useState(false);
  async function remove() {
    await api.delete(path`/api/sessions/${id}`);
    dropDrafts(`message ${id}`);
    toast.ok(t.deleted);
    onDone();
  }
  return (
    <>
      <Button icon={Trash2} needs="administer" onClick={() => setAsking(true)}>
        {t.delete}
      </Button>
      {isAsking && (
        <Confirm title={t.deleteTitle} action={t.delete} onConfirm={remove} onClose={() => setAsking(false)}>
          {t.deleteWhy}
        </Confirm>
      )}
    </>
  );
}
