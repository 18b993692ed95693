"""One HTTP exchange. Each step goes to the spool as it happens, so a request that is never answered is on record too."""

from __future__ import annotations

import itertools
import os
import re
import sys
from collections.abc import Iterable
from types import FrameType

import glassbox_state as state
from glassbox_journal import Journal, now, quote
from glassbox_spool import spool

MAX_BODY_BYTES = 64 * 1024
SMALL_CHUNK_BYTES = 1024
TRACE_HEADER = "X-Agent-Trace-Id"
TRACE_ID = os.environ.get("GLASSBOX_TRACE_ID")
#: Packages whose calls steer the test's tools, and are not the test's own.
DRIVERS = frozenset(("selenium", "appium", "docker", "testcontainers"))
LOCAL_PORT = re.compile(r"\w+://(?:localhost|127\.0\.0\.1|\[::1?\]|0\.0\.0\.0):(\d+)")

journal = Journal("http-client")
_ids = itertools.count()
#: The attempt that made the last request, and the one that failed last.
_caller: str | None = None
_failed: str | None = None


def called_by_driver() -> bool:
    frame: FrameType | None = None if sys.modules.keys().isdisjoint(DRIVERS) else sys._getframe()
    while frame is not None:
        package, dot, _ = str(frame.f_globals.get("__name__")).partition(".")
        if dot and package in DRIVERS:
            return True
        frame = frame.f_back
    return False


def lines(headers: Iterable[tuple[object, object]]) -> str:
    return "\n".join([f"{name}: {value}" for name, value in headers])


def raw_lines(headers: Iterable[tuple[bytes, bytes]]) -> str:
    text = b"\n".join(map(b": ".join, headers))
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


class Exchange:
    """`headers` are `name: value` lines. Frames are spelt out, which takes a fraction of the time of a JSON encoder."""

    __slots__ = ("_has_failed", "_id", "_received", "_room_to_send", "_time", "_unwritten")

    def __init__(self, method: str, url: str, headers: str, body: object = None, is_in_process: bool = False) -> None:
        global _caller
        if state.ports and not is_in_process:
            port = LOCAL_PORT.match(url)
            is_in_process = bool(port and int(port[1]) in state.ports)
        attempt = _caller = state.attempt
        sent = bytes(body[:MAX_BODY_BYTES]) if isinstance(body, (bytes, bytearray)) else b""
        self._id, self._has_failed = next(_ids), False
        self._room_to_send, self._received, self._unwritten = MAX_BODY_BYTES - len(sent), 0, b""
        self._write(
            f',"request":{{"worker":{spool.pid},"attempts":[{quote(attempt) if attempt else ""}],'
            f'"method":{quote(method)},"url":{quote(url)},"headers":{quote(headers)},'
            f'"inProcess":{"true" if is_in_process else "false"}}},"body":"sent"',
            sent,
        )

    def send(self, chunk: object) -> None:
        if self._room_to_send and isinstance(chunk, (bytes, bytearray)):
            sent = bytes(chunk[: self._room_to_send])
            self._room_to_send -= len(sent)
            self._write(',"body":"sent"', sent)

    def respond(self, status: int, headers: str, body: bytes = b"") -> None:
        self._write(f',"status":{status:d},"headers":{quote(headers)}', body[:MAX_BODY_BYTES])

    def receive(self, chunk: bytes, *, is_last: bool = False) -> None:
        """A test may stop reading at any point, or read byte by byte. So small chunks wait until the body has doubled."""
        self._unwritten += chunk[: MAX_BODY_BYTES - self._received - len(self._unwritten)]
        waiting = len(self._unwritten)
        if waiting >= min(self._received or 1, SMALL_CHUNK_BYTES) or (is_last and (waiting or now() - self._time >= 1)):
            self._write_received("")

    def fail(self, error: BaseException) -> None:
        # What interrupts a call from outside, such as a test's timeout, leaves it unanswered.
        if isinstance(error, Exception) and not self._has_failed:
            self._has_failed = True
            self._write_received(',"failure":' + quote(f"{type(error).__name__}: {error}".rstrip(": ")))

    def _write_received(self, fields: str) -> None:
        body, self._unwritten = self._unwritten, b""
        self._received += len(body)
        self._write(fields, body)

    def _write(self, fields: str, body: bytes = b"") -> None:
        self._time: float = now()
        spool.write(f'{{"id":{self._id},"time":{self._time:.3f},"bytes":{len(body)}{fields}}}', body)


def _note_failure(attempt: str) -> None:
    global _failed
    _failed = attempt


def _note_end(attempt: str) -> None:
    if attempt == _caller and attempt != _failed:
        spool.write(f'{{"passed":{quote(attempt)}}}')


state.on_failure.append(_note_failure)
state.on_end.append(_note_end)
