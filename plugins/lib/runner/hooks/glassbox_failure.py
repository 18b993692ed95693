"""Turns what a test raised into the message, stack and location of docs/evidence.md."""

from __future__ import annotations

import linecache
import os
import re
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

MAX_CAUSES = 8
MAX_FRAMES = 20
MAX_CODE_CHARS = 300

#: A test checks that this agrees with `stack::is_library` of the SDK.
_LIBRARY = re.compile(r"^<|/(site|dist)-packages/|/lib(64)?/python3")
_STDLIB = re.escape(os.path.dirname(traceback.__file__))
#: Frames of the runner and of these hooks, which say nothing about the test. A project may have its own `asyncio/`.
_MACHINERY = re.compile(rf"^<frozen |^<glassbox_|/(_pytest|pluggy)/|^{_STDLIB}/(unittest|importlib|asyncio)/")


class Failure(NamedTuple):
    message: str
    stack: str = ""
    file: str | None = None
    line: int = 0

    @property
    def code(self) -> str | None:
        return linecache.getline(self.file or "", self.line).strip()[:MAX_CODE_CHARS] or None

    def of_subtest(self, description: str) -> Failure:
        """Names the subtest in the first line, which a summary always shows."""
        first, line_break, rest = self.message.partition("\n")
        label = re.sub(r"^\((.*)\)$", r"\1", description.strip())
        return self._replace(message=f"{first} (subtest {label}){line_break}{rest}")

    def text(self) -> str:
        return f"{self.message}\n{self.stack}".strip()


def is_machinery(file: str) -> bool:
    return bool(_MACHINERY.search(file))


def is_own(file: str) -> bool:
    return not _LIBRARY.search(file) and not is_machinery(file)


def _frames(error: BaseException) -> list[tuple[str, str, int]]:
    return _shown(traceback.walk_tb(error.__traceback__))


def _shown(outermost_first: Iterable[tuple[FrameType, int]]) -> list[tuple[str, str, int]]:
    """Innermost first: where it was raised, then the frames of the user's own code."""
    frames = [
        (frame.f_code.co_name, frame.f_code.co_filename, line)
        for frame, line in outermost_first
        if not is_machinery(frame.f_code.co_filename)
    ][::-1]
    return (frames[:1] + [frame for frame in frames[1:] if is_own(frame[1])])[:MAX_FRAMES]


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    for link in chain:
        cause = link.__cause__ if link.__suppress_context__ else link.__context__
        members = getattr(link, "exceptions", ()) if "ExceptionGroup" in type(link).__name__ else ()
        chain += [inner for inner in (*members, cause) if inner is not None and all(inner is not e for e in chain)]
    return chain[1:][-MAX_CAUSES:]


def describe_exception(error: BaseException) -> Failure:
    lines: list[str] = []
    for link in (error, *_causes(error)):
        if link is not error:
            lines.append(f"Caused by: {_message(link)}")
        lines += [f"    at {name} ({file}:{line})" for name, file, line in _frames(link)]
    file, line = next(((file, line) for _, file, line in _frames(error) if is_own(file)), (None, 0))
    return Failure(_message(error), "\n".join(lines), file, line)


def describe_running(frame: FrameType) -> Failure:
    """Where a thread is."""
    frames = _shown(reversed(list(traceback.walk_stack(frame))))
    file, line = next(((file, line) for _, file, line in frames if is_own(file)), (None, 0))
    return Failure("", "\n".join(f"    at {name} ({file}:{line})" for name, file, line in frames), file, line)
