import { Upload } from 'lucide-preact';
import { useRef, useState } from 'preact/hooks';
import { Button } from './button';
import { toast } from './toast';

interface FileButtonProps {
  variant?: 'primary';
  multiple?: boolean;
  busy?: boolean;
  /** Why it is off. */
  denial?: string;
  onChoose: (first: File, ...more: File[]) => unknown;
  children: string;
}

export function FileButton({ variant, multiple, busy, denial, onChoose, children }: FileButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  const [isWorking, setWorking] = useState(false);

  async function take() {
    const [first, ...more] = input.current!.files ?? [];
    // Otherwise the same file could not be chosen twice.
    input.current!.value = '';
    if (!first) return;
    setWorking(true);
    await Promise.resolve(onChoose(first, ...more)).catch(toast.error);
    setWorking(false);
  }

  return (
    <>
      <Button
        variant={variant}
        icon={Upload}
        denial={denial}
        busy={busy || isWorking}
        onClick={() => input.current!.click()}
      >
        {children}
      </Button>
      <input ref={input} type="file" multiple={multiple} hidden onChange={take} />
    </>
  );
}
