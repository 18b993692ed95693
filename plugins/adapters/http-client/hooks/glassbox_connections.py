"""Notes the connections to other machines, whatever their protocol: a test that has one is not run again unasked."""

from __future__ import annotations

import os
import re
import socket
import weakref
from typing import Any

import glassbox_state as state
from glassbox_journal import Journal, now
from glassbox_task import task

#: A path is that of a Unix socket.
LOCAL = re.compile(r"(?:(?:.*\.)?localhost\.?|(?:::ffff:)?127\.[\d.]+|0\.0\.0\.0|::1?|/.*|)", re.IGNORECASE)

journal = Journal("connections")
_own_name = socket.gethostname()
#: A pool lends them to later tests.
_lasting: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_noted: set[tuple[str | None, str]] = set()


def _note(host: str) -> None:
    if (state.attempt, host) not in _noted:
        _noted.add((state.attempt, host))
        attrs = {"attempt": state.attempt, "worker": os.getpid()}
        journal.write("event", kind="connection", time=now(), text=host, attrs=attrs)


def _reach(host: object, connection: object = None) -> None:
    name = host.decode(errors="replace") if isinstance(host, bytes) else host
    if not isinstance(name, str) or LOCAL.fullmatch(name) or name == _own_name:
        return
    _note(name)
    if task.get("localOnly"):
        raise ConnectionRefusedError(f"glassbox does not connect to {name} a second time")
    if isinstance(connection, socket.socket):
        _lasting[connection] = name


def _connecting(connection: Any, address: object = None) -> None:
    if isinstance(address, tuple) and address and connection.type == socket.SOCK_STREAM:
        _reach(address[0], connection)


def _note_lasting(*_args: object) -> None:
    for connection, host in list(_lasting.items()) if _lasting else ():
        if connection.fileno() >= 0:
            _note(host)


def _reach_postgres(conninfo: object) -> None:
    """libpq connects in C. Version 3 of psycopg resolves the name in Python first."""
    found = re.search(
        r"\bhost(?:addr)?='?([^\s',]+)|://(?:[^/@]*@)?\[?([^/?,\]]*?)(?::\d+)?(?:[/?,\]]|$)", str(conninfo)
    )
    _reach(found and (found[1] or found[2]) or os.environ.get("PGHOST"))


def _watch_psycopg2(psycopg2: Any) -> None:
    psycopg2._connect = state.observed(psycopg2._connect, lambda dsn, *_args, **_options: _reach_postgres(dsn))


def watch(_attempts: object) -> None:
    # A name that cannot be resolved gets no further than this.
    socket.getaddrinfo = state.observed(socket.getaddrinfo, lambda host=None, *_args, **_options: _reach(host))
    for name in ("connect", "connect_ex"):
        setattr(socket.socket, name, state.observed(getattr(socket.socket, name), _connecting))
    state.on_begin.append(_note_lasting)
    journal.when_imported("psycopg2", _watch_psycopg2)
