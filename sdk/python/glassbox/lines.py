"""A log parser that looks at one line at a time. The chunks, byte offsets and templates are done here."""

import functools
import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from types import ModuleType
from typing import ClassVar, Self

from wit_world.exports.logs import Batch, LogRecord

from . import UNKNOWN, Attrs, exported, stable_hash

# A stream may open with a banner, or in the middle of a record.
_SNIFFED_LINES = 20
_CONFIDENCE = 90
# Half of what the host lets a parser hold back.
_MAX_RECORD_BYTES = 128 << 10
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DIGIT = re.compile("[0-9]")
_template = functools.lru_cache(4096)(stable_hash)


@dataclass
class Line:
    """The first line of a record."""

    message: str
    """What a summary shows. Messages share a template if they differ only in words with digits."""
    level: int = UNKNOWN
    time: int = 0
    """See `timestamp`."""
    correlation: str = ""
    """The id of the request or trace, as the line spells it."""


def timestamp(text: str) -> int:
    """Reads an ISO 8601 time, as UTC if it has no zone. 0, for unknown, if it is none."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return 0
    nanoseconds = (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    return nanoseconds if 0 < nanoseconds < 1 << 64 else 0


class LineParser:
    """The base of the class `Logs`."""

    def __init_subclass__(cls) -> None:
        # componentize-py looks for a resource in the module that has the name of its interface.
        _Parser.format = cls()
        sys.modules["logs"] = ModuleType("logs")
        vars(sys.modules["logs"])["Parser"] = _Parser

    def parse(self, line: str) -> Line | None:
        """`None` for a line that continues the record before it, such as a stack frame."""
        raise NotImplementedError

    def sniff(self, source: Attrs, sample: bytes) -> int:
        """By default a stream is claimed if one of its first 20 lines starts a record."""
        first = sample.split(b"\n", _SNIFFED_LINES)[:_SNIFFED_LINES]
        return _CONFIDENCE if any(self.parse(line.decode(errors="replace")) for line in first) else 0


@exported
class _Parser:
    format: ClassVar[LineParser]

    def __init__(self) -> None:
        self._partial = b""
        self._offset = 0
        self._open: LogRecord | None = None
        self._complete: list[LogRecord] = []

    @classmethod
    def open(cls, source: Attrs, sample: bytes) -> Self:
        return cls()

    def feed(self, chunk: bytes) -> Batch:
        *lines, self._partial = (self._partial + chunk).split(b"\n")
        for line in lines:
            self._end_line(line)
        records, self._complete = self._complete, []
        return Batch(records, [], [])

    def finish(self) -> Batch:
        if self._partial:
            self._end_line(self._partial)
        self._close()
        return Batch(self._complete, [], [])

    def display(self, records: list[str]) -> list[str]:
        texts = []
        for record in records:
            first, newline, rest = record.partition("\n")
            line = self.format.parse(first)
            texts.append(line.message + newline + rest if line else record)
        return texts

    def _end_line(self, raw: bytes) -> None:
        if line := self.format.parse(raw.decode(errors="replace")):
            self._close()
            self._open = _record(line, raw, self._offset)
        elif self._open:
            length = self._offset + len(raw) - self._open.offset
            if length > _MAX_RECORD_BYTES:
                self._close()
            elif raw:
                self._open.length = length
        self._offset += len(raw) + 1

    def _close(self) -> None:
        if self._open:
            self._complete.append(self._open)
        self._open = None


def _record(line: Line, raw: bytes, offset: int) -> LogRecord:
    template = _template("".join(f"{word} " for word in line.message.split(" ") if not _DIGIT.search(word)))
    correlation = line.correlation.encode()
    start = raw.find(correlation)
    start, length = (start, len(correlation)) if start >= 0 and len(correlation) <= 0xFFFF else (0, 0)
    return LogRecord(offset, line.time, template, len(raw), start, length, line.level)
