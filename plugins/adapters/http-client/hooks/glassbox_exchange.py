"""One HTTP exchange as a `network` event.

It is written when it starts and again as it advances, so a request that is never answered is on record too.
"""

from __future__ import annotations

import itertools
import os
import re
import sys
import zlib
from collections.abc import Iterable
from types import FrameType

import glassbox_state as state
from glassbox_journal import Journal, now

MAX_BODY_BYTES = 64 * 1024
TRACE_HEADER = "X-Agent-Trace-Id"
TRACE_ID = os.environ.get("GLASSBOX_TRACE_ID")
#: Packages whose calls steer the test's tools, and are not the test's own.
DRIVERS = ("selenium.", "appium.", "docker.", "testcontainers.")
LOCAL_PORT = re.compile(r"\w+://(?:localhost|127\.0\.0\.1|\[::1?\]|0\.0\.0\.0):(\d+)")

journal = Journal("http-client")
_ids = itertools.count()


def called_by_driver() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if str(frame.f_globals.get("__name__")).startswith(DRIVERS):
            return True
        frame = frame.f_back
    return False


def _lines(headers: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{name.lower()}: {value}" for name, value in headers]


def _text(body: bytearray, headers: list[str]) -> tuple[str | None, str | None]:
    """The text of a body that may be cut short, or why there is none."""
    data = bytes(body)
    encodings = [line.partition(":")[2].strip() for line in headers if line.startswith("content-encoding:")]
    if data and encodings and encodings != ["identity"]:
        try:
            data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, MAX_BODY_BYTES)
        except zlib.error:
            return None, f"it is compressed with {encodings[0]}"
    return (None, "binary") if b"\0" in data else (data.decode(errors="replace") or None, None)


class Exchange:
    def __init__(self, method: str, url: str, *, is_in_process: bool = False) -> None:
        port = LOCAL_PORT.match(url)
        self._is_in_process = is_in_process or bool(port and int(port[1]) in state.ports)
        self._id, self._time, self._attempt = str(next(_ids)), now(), state.attempt
        self._method, self._url = method, url
        self._request_headers: list[str] = []
        self._response_headers: list[str] = []
        self._sent, self._received = bytearray(), bytearray()
        self._status: int | None = None
        self._failure: str | None = None

    def send(self, headers: Iterable[tuple[str, str]], body: object) -> None:
        self._request_headers += _lines(headers)
        if isinstance(body, (bytes, bytearray)):
            self._sent += body[: MAX_BODY_BYTES - len(self._sent)]

    def respond(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self._status, self._response_headers = status, _lines(headers)
        self.write()

    def answer(self, status: int, headers: Iterable[tuple[str, str]], body: bytes) -> None:
        """With the whole response at once."""
        self._received += body[:MAX_BODY_BYTES]
        self.respond(status, headers)

    def receive(self, chunk: bytes, last: bool) -> None:
        """A test may stop reading at any point, so the body is written each time that it has doubled."""
        before = len(self._received)
        self._received += chunk[: MAX_BODY_BYTES - before]
        if last or len(self._received).bit_length() > before.bit_length():
            self.write()

    def fail(self, error: BaseException) -> None:
        # What interrupts a call from outside, such as a test's timeout, leaves it unanswered.
        if isinstance(error, Exception) and self._failure is None:
            self._failure = f"{type(error).__name__}: {error}".rstrip(": ")
            self.write()

    def write(self) -> None:
        status, failure = self._status or 0, self._failure
        text, missing = _text(self._received, self._response_headers)
        journal.write(
            "event",
            kind="network",
            id=self._id,
            time=self._time,
            level="error" if failure or status >= 500 else "info" if 0 < status < 400 else "warn",
            text=text,
            attrs={
                "resource": "api",
                "worker": os.getpid(),
                "attempt": self._attempt,
                "method": self._method,
                "url": self._url,
                "status": self._status,
                "failure": failure,
                "unanswered": not status and not failure,
                "duration-ms": round(now() - self._time) if status or failure else None,
                "request-header": self._request_headers,
                "response-header": self._response_headers,
                "request-body": _text(self._sent, self._request_headers)[0],
                "body-missing": missing,
                "in-process": self._is_in_process,
            },
        )
