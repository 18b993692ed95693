"""Appends to an adapter's journal, one file per process. docs/runners.md has the format.

Each line is on disk when the call returns, and no failure to write reaches the tests.
"""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from json import JSONEncoder
from types import ModuleType, SimpleNamespace
from typing import Any

MAX_TEXT_CHARS = 256 * 1024
CONTEXT_LINES = 4

SCRATCH = os.path.dirname(os.path.dirname(str(__spec__.origin)))
# Tests fake the clock and the file system by replacing module attributes. They do not look in here.
_real = SimpleNamespace(clock=time.clock_gettime, open=os.open, write=os.write, getpid=os.getpid)
_encode = JSONEncoder(ensure_ascii=False, default=str).encode

#: The key of the attempt that runs in this process, if the pytest adapter is there to say.
current = SimpleNamespace(attempt=None)


def now() -> float:
    """Milliseconds since the epoch."""
    return float(_real.clock(time.CLOCK_REALTIME) * 1000)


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
    def __init__(self, adapter: str) -> None:
        self._folder = os.path.join(SCRATCH, "journal", adapter)
        self._files: dict[int, int] = {}
        self._progress: int | None = None
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, exist_ok=True)

    def write(self, line_type: str, **fields: object) -> None:
        with contextlib.suppress(Exception):
            pid = _real.getpid()
            if pid not in self._files:
                flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
                self._files[pid] = _real.open(f"{self._folder}/{pid}-{now():.0f}.jsonl", flags, 0o600)
            fields = {"type": line_type, **fields}
            line = _encode(fields)
            if len(line) > MAX_TEXT_CHARS:
                line = _encode(_bounded(fields))
            _real.write(self._files[pid], f"{line}\n".encode(errors="replace"))

    def note_progress(self) -> None:
        """Tells the host that the tests move on, which keeps a quiet suite from being ended."""
        with contextlib.suppress(Exception):
            if self._progress is None:
                path = f"{self._folder.rpartition('/')[0]}/progress"
                self._progress = _real.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            _real.write(self._progress, b".")

    def problem(self, problem_type: str, text: str, **attrs: object) -> None:
        self.write("event", kind="problem", level="error", time=now(), text=text, attrs={"type": problem_type, **attrs})

    @contextlib.contextmanager
    def quietly(self) -> Iterator[None]:
        """Turns a failure of the hook into a warning."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.write("warning", text=f"a hook in pytest failed: {error!r}")


class _ImportWatcher:
    def __init__(self, name: str, patch: Callable[[ModuleType], None]) -> None:
        self._name, self._patch = name, patch

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _PatchingLoader(spec.loader, self._patch)  # type: ignore[assignment]
        return spec


class _PatchingLoader:
    def __init__(self, loader: Any, patch: Callable[[ModuleType], None]) -> None:
        self._loader, self._patch = loader, patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._patch(module)


def when_imported(journal: Journal, name: str, patch: Callable[[Any], None]) -> None:
    """Patches a module without importing it, which would cost time and change the order of imports."""

    def patch_quietly(module: ModuleType) -> None:
        with journal.quietly():
            patch(module)

    if name in sys.modules:
        patch_quietly(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, patch_quietly))
