"""Watches the cursors of psycopg and psycopg2."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

import glassbox_state as state

#: libpq's status of a connection outside any transaction.
IDLE = 0


def _start(cursor: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not (state.attempt or state.is_server):
        return None
    with contextlib.suppress(Exception):
        query, parameters = (*args, *(kwargs[key] for key in ("query", "params", "vars") if key in kwargs), None)[:2]
        text = query.as_string(cursor) if query is not None and hasattr(query, "as_string") else query
        statements = __import__("glassbox_statements")
        statement = statements.start(text, parameters, is_batch=name == "executemany")
        if statement:
            statements.note_transaction(statement, cursor.connection, is_open=_is_in_transaction(cursor.connection))
        return statement
    return None


def _is_in_transaction(connection: Any) -> bool:
    return bool(connection.info.transaction_status != IDLE)


def _note_rollback(connection: Any) -> None:
    with contextlib.suppress(Exception):
        if (state.attempt or state.is_server) and _is_in_transaction(connection):
            __import__("glassbox_statements").roll_back(connection)


def _watched_async_rollback(rollback: Any) -> Any:
    @functools.wraps(rollback)
    async def method(self: Any) -> Any:
        __tracebackhide__ = True
        _note_rollback(self)
        return await rollback(self)

    return method


def _watched(execute: Any, name: str) -> Any:
    @functools.wraps(execute)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        statement = _start(self, name, args, kwargs)
        try:
            result = execute(self, *args, **kwargs)
        except BaseException as error:
            if statement:
                statement.end(None, error)
            state.hide_frame(error)
            raise
        if statement:
            statement.end(self.rowcount)
        return result

    return method


def _watched_async(execute: Any, name: str) -> Any:
    @functools.wraps(execute)
    async def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        statement = _start(self, name, args, kwargs)
        try:
            result = await execute(self, *args, **kwargs)
        except BaseException as error:
            if statement:
                statement.end(None, error)
            state.hide_frame(error)
            raise
        if statement:
            statement.end(self.rowcount)
        return result

    return method


def watch(psycopg: Any) -> None:
    psycopg.Connection.rollback = state.observed(psycopg.Connection.rollback, _note_rollback)
    psycopg.AsyncConnection.rollback = _watched_async_rollback(psycopg.AsyncConnection.rollback)
    for name in ("execute", "executemany"):
        setattr(psycopg.Cursor, name, _watched(getattr(psycopg.Cursor, name), name))
        setattr(psycopg.AsyncCursor, name, _watched_async(getattr(psycopg.AsyncCursor, name), name))


def watch_version_2(psycopg2: Any) -> None:
    """Its classes cannot be changed, so each connection and cursor gets a subclass of the one that was asked for."""
    connect, plain = psycopg2._connect, psycopg2.extensions

    def subclass(base: Any, members: dict[str, Any]) -> Any:
        return type(base.__name__, (base,), {"__slots__": (), "__module__": base.__module__, **members})

    @functools.lru_cache
    def cursors(base: Any) -> Any:
        return subclass(base, {name: _watched(getattr(base, name), name) for name in ("execute", "executemany")})

    @functools.lru_cache
    def connections(base: Any) -> Any:
        def cursor(self: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            factory = kwargs.get("cursor_factory") or self.cursor_factory or plain.cursor
            # A connection with a `cursor` of its own chooses the class itself.
            if len(args) < 2 and isinstance(factory, type) and base.cursor is plain.connection.cursor:
                kwargs["cursor_factory"] = cursors(factory)
            return base.cursor(self, *args, **kwargs)

        return subclass(base, {"cursor": cursor, "rollback": state.observed(base.rollback, _note_rollback)})

    def connect_and_watch(dsn: str, connection_factory: Any = None, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        factory = connection_factory or plain.connection
        try:
            return connect(
                dsn, connection_factory=connections(factory) if isinstance(factory, type) else factory, **kwargs
            )
        except BaseException as error:
            state.hide_frame(error)
            raise

    psycopg2._connect = connect_and_watch
