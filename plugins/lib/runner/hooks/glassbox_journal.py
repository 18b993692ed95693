"""Appends to an adapter's journal, one file per process. plugins/lib/journal/README.md has the format.

Each line is on disk when the call returns, and no failure to write reaches the tests.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from json import JSONEncoder
from json.encoder import encode_basestring
from types import SimpleNamespace
from typing import Any

from glassbox_loader import FOLDER, when_imported

MAX_TEXT_CHARS = 256 * 1024
CONTEXT_LINES = 4
PROGRESS_INTERVAL_MS = 500
#: A rolling journal keeps its last two files of this size.
ROLLING_BYTES = 16 << 20

SCRATCH = os.path.dirname(FOLDER)
# Tests fake the clock and the file system by replacing module attributes. They do not look in here.
_real = SimpleNamespace(
    clock=time.clock_gettime, open=os.open, write=os.write, getpid=os.getpid, mkdir=os.mkdir, fstat=os.fstat
)
_encode = JSONEncoder(ensure_ascii=False, default=str).encode
#: A text as JSON.
quote: Callable[[str], str] = encode_basestring


def now() -> float:
    """Milliseconds since the epoch."""
    return _real.clock(time.CLOCK_REALTIME) * 1000  # type: ignore[no-any-return]


def _abridged(text: str) -> str:
    """Both ends, and from between them the changed lines of a diff with their neighbours."""
    part = MAX_TEXT_CHARS // 3
    lines = text[part:-part].split("\n")
    changed = [number for number, line in enumerate(lines) if line.lstrip().startswith(("+", "-", "?"))]
    kept = {near for number in changed for near in range(number - CONTEXT_LINES, number + CONTEXT_LINES + 1)}
    middle = [line if at in kept else "…" for at, line in enumerate(lines) if at in kept or at - 1 in kept]
    return "\n".join([text[:part], "…", "\n".join(middle)[: part - 8], "…", text[-part:]])


def _bounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: _bounded(inner) for key, inner in value.items()}
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARS:
        return _abridged(value)
    return value


class Journal:
    def __init__(self, adapter: str, *, is_rolling: bool = False) -> None:
        """A journal rolls for a process that may write without end, such as a server."""
        self._is_rolling, self._bytes = is_rolling, 0
        self._paths: list[str] = []
        self._folder = f"{SCRATCH}/journal/{adapter}"
        self._inode = 0
        self._files: dict[int, int] = {}
        self._progress: int | None = None
        self._last_progress = 0.0
        for folder in (f"{SCRATCH}/journal", self._folder):
            with contextlib.suppress(OSError):
                _real.mkdir(folder)

    def write(self, line_type: str, **fields: object) -> None:
        with contextlib.suppress(Exception):
            fields = {"type": line_type, **fields}
            line = _encode(fields)
            self.append(_encode(_bounded(fields)) if len(line) > MAX_TEXT_CHARS else line)

    def append(self, line: str) -> None:
        """For a line that every test has: spelling it out takes a fraction of the time of a JSON encoder."""
        try:
            pid = _real.getpid()
            if pid in self._files and not self._still_has(self._files[pid]):
                del self._files[pid]
            if pid not in self._files or (self._is_rolling and self._bytes > ROLLING_BYTES):
                self._open(pid)
            self._bytes += _real.write(self._files[pid], f"{line}\n".encode("utf-8", "replace"))
        except Exception:  # noqa: BLE001, S110
            pass

    def _still_has(self, descriptor: int) -> bool:
        """A daemon closes all descriptors, and the number may then be that of a file of its own."""
        try:
            return bool(_real.fstat(descriptor).st_ino == self._inode)
        except OSError:
            return False

    def _open(self, pid: int) -> None:
        full, path = self._files.get(pid), f"{self._folder}/{pid}-{now():.0f}.jsonl"
        self._files[pid] = _real.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._inode = _real.fstat(self._files[pid]).st_ino
        self._paths, self._bytes = [path, *self._paths] if full is not None else [path], 0
        if full is not None:
            os.close(full)
        if len(self._paths) > 2:
            os.unlink(self._paths.pop())

    def note_progress(self, time_ms: float) -> None:
        """Tells the host that the tests move on, which keeps a quiet suite from being ended."""
        if 0 < time_ms - self._last_progress < PROGRESS_INTERVAL_MS:
            return
        self._last_progress = time_ms
        with contextlib.suppress(Exception):
            if self._progress is None:
                path = f"{self._folder.rpartition('/')[0]}/progress"
                self._progress = _real.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            _real.write(self._progress, b".")

    def problem(self, problem_type: str, text: str, **attrs: object) -> None:
        self.write("event", kind="problem", level="error", time=now(), text=text, attrs={"type": problem_type, **attrs})

    def quietly(self) -> Journal:
        """A context that turns a failure of the hook into a warning."""
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        self.hook_failed(error)
        return True

    def hook_failed(self, error: Exception) -> None:
        self.write("warning", text=f"a hook in Python failed: {error!r}")

    def when_imported(self, name: str, patch: Callable[[Any], None]) -> None:
        """Patches a module without importing it. A patch that fails is a warning."""

        def patch_quietly(module: object) -> None:
            with self.quietly():
                patch(module)

        when_imported(name, patch_quietly)
