import { LogOut } from 'lucide-preact';
import { token } from '../lib/api';
import { caller, roleNames } from '../lib/caller';
import { Button, common } from '../ui';
import { t } from './strings';

export function SignedIn() {
  if (!caller.value) return null;
  const { name, role, repos } = caller.value;
  const reach = repos?.join(', ') ?? common.allRepositories;
  return (
    <div class="signed-in" role="group" aria-label={t.signedIn}>
      <div class="grow">
        <strong class="truncate" title={name}>
          {name}
        </strong>
        <span class="muted small truncate" title={reach}>
          {roleNames[role]}
          {repos && ` · ${reach}`}
        </span>
      </div>
      <Button small variant="ghost" icon={LogOut} label={t.signOut} onClick={() => (token.value = '')} />
    </div>
  );
}
