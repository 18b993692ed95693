"""SQL statements as `sql` events. A server writes each; a test's are held, and written only if it fails."""

from __future__ import annotations

import itertools
import os
from collections import deque
from typing import Any

import glassbox_state as state
from glassbox_journal import Journal, now

MOST_HELD = 50
MOST_PARAMETERS = 100
MOST_CONNECTIONS = 200
#: A longer value is left out whole, as half a secret is not recognised.
LONGEST_VALUE = 2000
#: Their `str` is the standard library's.
PLAIN_MODULES = ("datetime", "decimal", "uuid", "ipaddress")
IMMUTABLE = frozenset((str, int, float, bool, type(None)))

_journal = Journal("sql", is_rolling=True)
_held: deque[Statement] = deque(maxlen=MOST_HELD)
#: The statements of each connection since it was last seen outside a transaction.
_uncommitted: dict[int, deque[Statement]] = {}
_ids = itertools.count()


def _spell(value: object) -> str:
    """Runs none of the user's code."""
    if type(value) is _Spelt:
        return value.text
    if isinstance(value, str):
        return f"<{str.__len__(value)} characters>" if str.__len__(value) > LONGEST_VALUE else f"'{str.__str__(value)}'"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value)
    if isinstance(value, (int, float)):
        return int.__repr__(value) if isinstance(value, int) else float.__repr__(value)
    if type(value) in (list, tuple):
        return f"[{', '.join(map(_spell, value[:MOST_PARAMETERS]))}]"  # type: ignore[index]
    return f"'{value}'" if type(value).__module__ in PLAIN_MODULES else f"<{type(value).__name__}>"


class _Spelt:
    """Stands for a value that might change, or that must not be kept alive, such as a view of a buffer."""

    def __init__(self, value: object) -> None:
        self.text: str = _spell(value)


def _held_parameters(given: Any) -> tuple[tuple[object, ...], tuple[object, ...]]:
    """Their names, if they have any, and their values."""
    names: tuple[object, ...] = ()
    if type(given) is tuple or type(given) is list:
        values = tuple(given[:MOST_PARAMETERS])
    elif type(given) is dict:
        names, values = tuple(given)[:MOST_PARAMETERS], tuple(given.values())[:MOST_PARAMETERS]
    else:
        return (), ()
    if IMMUTABLE.issuperset(map(type, values)):
        return names, values
    return names, tuple([value if type(value) in IMMUTABLE else _Spelt(value) for value in values])


class Statement:
    __slots__ = ("attempt", "duration", "failure", "id", "is_rolled_back", "parameters", "rows", "text", "time")

    def __init__(self, text: str | bytes, parameters: object) -> None:
        self.id, self.time, self.text = next(_ids), now(), text
        self.attempt = None if state.is_server else state.attempt
        self.parameters = _held_parameters(parameters)
        self.rows: int | None = None
        self.failure: str | None = None
        self.duration: float | None = None
        self.is_rolled_back = False

    def end(self, rows: int | None, error: BaseException | None = None) -> None:
        self.rows, self.duration = rows if rows is not None and rows >= 0 else None, now() - self.time
        self.failure = None if error is None else f"{type(error).__name__}: {error}"
        if state.is_server:
            self.write()

    def count(self, rows: int, *, is_last: bool) -> None:
        """For a driver that tells how many rows there are only as they are read."""
        is_first, self.rows = self.rows is None, (self.rows or 0) + rows
        if state.is_server and (is_first or is_last):
            self.write()

    def write(self) -> None:
        with _journal.quietly():
            pairs = itertools.zip_longest(*self.parameters, fillvalue="")
            _journal.write(
                "event",
                kind="sql",
                id=str(self.id),
                time=self.time,
                level="error" if self.failure else "info",
                text=self.text.decode(errors="replace") if isinstance(self.text, bytes) else self.text,
                attrs={
                    "parameter": [f"{name}={_spell(value)}" for name, value in pairs],
                    "rows": self.rows,
                    "failure": self.failure,
                    "rolled-back": self.is_rolled_back,
                    "duration-ms": None if self.duration is None else round(self.duration),
                    "attempt": self.attempt,
                    "worker": os.getpid(),
                },
            )


def start(text: object, parameters: object, *, is_batch: bool = False) -> Statement | None:
    """Of a batch, the first row's parameters are kept, unless only an iterator has them."""
    if not isinstance(text, (str, bytes)):
        return None
    if is_batch:
        parameters = parameters[0] if isinstance(parameters, (list, tuple)) and parameters else None
    statement = Statement(text, parameters)
    if not state.is_server:
        _held.append(statement)
    return statement


def note_transaction(statement: Statement, connection: object, *, is_open: bool) -> None:
    """A commit is not watched, as it can be made in many ways: the next statement then finds no transaction open."""
    statements = _uncommitted.get(id(connection))
    if statements is None:
        if len(_uncommitted) > MOST_CONNECTIONS:
            _uncommitted.clear()
        statements = _uncommitted[id(connection)] = deque(maxlen=MOST_HELD)
    elif not is_open:
        statements.clear()
    statements.append(statement)


def roll_back(connection: object) -> None:
    for statement in _uncommitted.pop(id(connection), ()):
        statement.is_rolled_back = True
        if state.is_server:
            statement.write()


def _write_held(attempt: str) -> None:
    for statement in list(_held):
        if statement.attempt == attempt:
            statement.write()
    _held.clear()


state.on_failure.append(_write_held)
