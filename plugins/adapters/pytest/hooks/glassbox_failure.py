"""Turns what a test raised into the message, stack and location of docs/evidence.md."""

from __future__ import annotations

import linecache
import os
import re
import traceback
from typing import Any, NamedTuple

MAX_CAUSES = 8
MAX_FRAMES = 20
MAX_CODE_CHARS = 300

#: A test checks that this agrees with `stack::is_library` of the SDK.
_LIBRARY = re.compile(r"^<|/(site|dist)-packages/|/lib(64)?/python3")
#: Frames of the runner and of these hooks, which say nothing about the test.
_MACHINERY = re.compile(r"^<frozen |^<glassbox_|/(_pytest|pluggy|unittest|importlib|asyncio)/")


class Failure(NamedTuple):
    message: str
    stack: str = ""
    file: str | None = None
    line: int = 0

    @property
    def code(self) -> str | None:
        return linecache.getline(self.file or "", self.line).strip()[:MAX_CODE_CHARS] or None

    def text(self) -> str:
        return f"{self.message}\n{self.stack}".strip()


def is_own(file: str) -> bool:
    return not _LIBRARY.search(file) and not _MACHINERY.search(file)


def _frames(error: BaseException) -> list[tuple[str, str, int]]:
    """Innermost first: where it was raised, then the frames of the user's own code."""
    frames = [
        (frame.f_code.co_name, frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not _MACHINERY.search(frame.f_code.co_filename)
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


def describe(item: Any, call: Any, report: Any) -> Failure:
    if call.excinfo is None:
        failure = Failure(report.longreprtext)
    elif hasattr(report.longrepr, "errorstring"):
        failure = Failure(report.longrepr.errorstring.splitlines()[0])
    elif type(item).__name__ == "DoctestItem":
        failure = Failure(report.longreprtext)
    else:
        failure = describe_exception(call.excinfo.value)
    if failure.file is not None:
        return failure
    path, line, _ = item.location
    return failure._replace(file=os.path.join(item.config.rootpath, path), line=0 if line is None else line + 1)
