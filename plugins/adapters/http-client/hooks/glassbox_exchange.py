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
#: Of an address, of all headers and of an error. The host takes a frame of over 1 MiB for damage.
MAX_TEXT_CHARS = 64 * 1024
#: What has come of a body is written once it is this many times what has been written.
GROWTH = 4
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

    __slots__ = ("_has_failed", "_id", "_received", "_room_to_send", "_start", "_time", "_unwritten")

    def __init__(self, method: str, url: str, headers: str, body: object = None, is_in_process: bool = False) -> None:
        global _caller
        port = state.ports and not is_in_process and LOCAL_PORT.match(url)
        is_own = is_in_process or (port and int(port[1]) in state.ports)
        attempt = _caller = state.attempt
        sent = body[:MAX_BODY_BYTES] if isinstance(body, (bytes, bytearray)) else b""
        self._id, self._time, self._has_failed = next(_ids), now(), False
        self._room_to_send, self._received, self._unwritten = MAX_BODY_BYTES - len(sent), 0, b""
        self._start = (
            f'{{"id":{self._id},"time":{self._time:.3f},"bytes":{len(sent)},"body":"sent","request":{{'
            f'"worker":{spool.pid},"attempts":[{quote(attempt) if attempt else ""}],"method":{quote(method)},'
            f'"url":{quote(url[:MAX_TEXT_CHARS])},"headers":{quote(headers[:MAX_TEXT_CHARS])},'
            f'"inProcess":{"true" if is_own else "false"}}}}}\n'
        ).encode("utf-8", "replace") + sent
        # Where an app hangs in the test's own process, the test's stack tells.
        if is_in_process:
            _waiting.add(self)
        else:
            spool.write(self._start)
            self._start = b""

    def send(self, chunk: object) -> None:
        if self._room_to_send and isinstance(chunk, (bytes, bytearray)):
            sent = bytes(chunk[: self._room_to_send])
            self._room_to_send -= len(sent)
            self._write(',"body":"sent"', sent)

    def respond(self, status: int, headers: str, body: bytes = b"") -> None:
        self._write(f',"status":{status:d},"headers":{quote(headers[:MAX_TEXT_CHARS])}', body[:MAX_BODY_BYTES])

    def receive(self, chunk: bytes, *, is_last: bool = False) -> None:
        """The first chunk, and a stream's whole lines, are written at once. Others wait for more, or the test's end."""
        self._unwritten += chunk[: MAX_BODY_BYTES - self._received - len(self._unwritten)]
        waiting = len(self._unwritten)
        is_due = waiting > GROWTH * self._received or self._unwritten.endswith(b"\n")
        if is_due or (is_last and (waiting or now() - self._time >= 1)):
            self.flush()
        elif waiting:
            _waiting.add(self)

    def fail(self, error: BaseException) -> None:
        # What interrupts a call from outside, such as a test's timeout, leaves it unanswered.
        if isinstance(error, Exception) and not self._has_failed:
            self._has_failed = True
            self.flush(',"failure":' + quote(f"{type(error).__name__}: {error}".rstrip(": ")[:MAX_TEXT_CHARS]))

    def flush(self, fields: str = "", time: float | None = None) -> None:
        body, self._unwritten = self._unwritten, b""
        self._received += len(body)
        self._write(fields, body, time)

    def _write(self, fields: str, body: bytes, time: float | None = None) -> None:
        start, self._start, self._time = self._start, b"", time or now()
        _waiting.discard(self)
        frame = f'{{"id":{self._id},"time":{self._time:.3f},"bytes":{len(body)}{fields}}}\n'
        spool.write(start + frame.encode("utf-8", "replace") + body)


#: Those of which something has not been written.
_waiting: set[Exchange] = set()


def _write_waiting() -> None:
    for exchange in list(_waiting):
        exchange.flush(time=exchange._time)


def _note_failure(attempt: str) -> None:
    global _failed
    _failed = attempt
    _write_waiting()


def _note_end(attempt: str) -> None:
    if _waiting:
        _write_waiting()
    if attempt == _caller and attempt != _failed:
        spool.write(f'{{"passed":{quote(attempt)}}}\n'.encode())


state.on_failure.append(_note_failure)
state.on_end.append(_note_end)
