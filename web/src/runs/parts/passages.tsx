// A message with its stack frames and their source lines.

import { ChevronRight } from 'lucide-preact';
import { useState } from 'preact/hooks';
import type { Passage, StackFrame } from '../../lib/schema';
import { Highlighted } from '../../ui';
import { t } from '../strings';
import './passages.css';

/** `folded` leaves even the first frame's source closed. */
export function Passages({ passages, folded }: { passages: Passage[]; folded?: boolean }) {
  const first = folded ? undefined : passages.flatMap(({ frames }) => frames).find(({ source }) => source);
  return (
    <div class="passages">
      {passages.map(({ text, frames }, index) => (
        <div key={index} class="passage">
          {text && (
            <pre class="prewrap" tabIndex={0}>
              {text}
            </pre>
          )}
          <Frames frames={frames} opened={first} />
        </div>
      ))}
    </div>
  );
}

function Frames({ frames, opened }: { frames: StackFrame[]; opened: StackFrame | undefined }) {
  const [showsAll, setShowsAll] = useState(false);
  const own = frames.filter((frame) => !frame.isLibrary);
  const shown = showsAll || !own.length ? frames : own;
  return (
    <>
      {shown.map((frame) => (
        <FrameRow key={frames.indexOf(frame)} frame={frame} isOpen={frame === opened} />
      ))}
      {own.length > 0 && own.length < frames.length && (
        <button
          type="button"
          class="frame-head frame-more"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll ? t.hideLibraryFrames : t.libraryFrames(frames.length - own.length)}
        </button>
      )}
    </>
  );
}

function FrameRow({ frame, isOpen }: { frame: StackFrame; isOpen: boolean }) {
  const place = (
    <span class="grow">
      <span class={frame.isLibrary ? 'muted' : undefined}>
        {frame.file}:{frame.line}
      </span>
      {frame.function && <span class="muted"> {frame.function}</span>}
    </span>
  );
  if (!frame.source) return <div class="frame-head frame-bare mono">{place}</div>;
  const { firstLine, lines, hasChanged } = frame.source;
  const indent = Math.min(...lines.filter((line) => line).map((line) => line.search(/\S/)));
  return (
    <details class="frame" open={isOpen}>
      <summary class="frame-head mono">
        <ChevronRight />
        {place}
      </summary>
      {hasChanged && <p class="frame-note small">{t.fileChanged}</p>}
      <pre class="source prewrap">
        <code>
          {lines.map((line, index) => (
            <span
              key={index}
              class="source-line"
              data-line={firstLine + index}
              aria-current={firstLine + index === frame.line || undefined}
            >
              <Highlighted text={line.slice(indent)} language={frame.file} />
              {'\n'}
            </span>
          ))}
        </code>
      </pre>
    </details>
  );
}
