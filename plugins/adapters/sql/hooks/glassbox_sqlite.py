"""Watches sqlite3. Its classes cannot be changed, so subclasses take their names before any other module sees them."""

from __future__ import annotations

import functools

import glassbox_state as state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The place of `factory` among the arguments of `connect`.
FACTORY = 5
#: Django has SQLite quote each statement's values for its log, and asks for its features.
DJANGOS_OWN = ("SELECT QUOTE(?)", "select sqlite_compileoption_used(")


@functools.lru_cache
def _statements() -> Any:
    """Most programs that import sqlite3 are neither tests nor servers, and never need it."""
    return __import__("glassbox_statements")


def _is_in_transaction(connection: Any) -> bool:
    try:
        return bool(connection.in_transaction)
    except Exception:  # noqa: BLE001
        # It is closed, which the call itself will say.
        return False


def _note_rollback(connection: Any) -> None:
    if (state.attempt or state.is_server) and _is_in_transaction(connection):
        _statements().roll_back(connection)


def _executing(base: Any, name: str) -> Any:
    execute, is_batch = getattr(base, name), name == "executemany"

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        statement = None
        is_watched = args and (state.attempt or state.is_server)
        if is_watched and not (type(args[0]) is str and args[0].startswith(DJANGOS_OWN)):
            statements = _statements()
            statement = statements.start(args[0], args[1] if len(args) > 1 else None, is_batch=is_batch)
            if statement:
                statements.note_transaction(statement, self.connection, is_open=_is_in_transaction(self.connection))
        self._glassbox = statement
        try:
            result = execute(self, *args, **kwargs)
        except BaseException as error:
            if statement:
                statement.end(None, error)
            state.hide_frame(error)
            raise
        if statement:
            statement.end(None if self.description else self.rowcount)
        return result

    return functools.wraps(execute)(method)


def _fetching(base: Any, name: str) -> Any:
    fetch = getattr(base, name)

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        statement = getattr(self, "_glassbox", None)
        try:
            result = fetch(self, *args, **kwargs)
        except BaseException as error:
            if statement and isinstance(error, StopIteration):
                statement.count(0, is_last=True)
            elif statement:
                statement.end(None, error)
            state.hide_frame(error)
            raise
        if statement and self.description:
            rows = len(result) if name in ("fetchall", "fetchmany") else int(result is not None)
            statement.count(rows, is_last=name == "fetchall" or not rows)
        return result

    return functools.wraps(fetch)(method)


def _subclass(base: type, members: dict[str, Any], slots: tuple[str, ...] = ()) -> type:
    return type(
        base.__name__, (base,), {"__slots__": slots, "__module__": "sqlite3", "__doc__": base.__doc__, **members}
    )


def watch(dbapi: Any) -> None:
    connect, cursors = dbapi.connect, dbapi.Cursor
    open_cursor = dbapi.Connection.cursor
    methods = {name: _executing(cursors, name) for name in ("execute", "executemany", "executescript")}
    methods.update({name: _fetching(cursors, name) for name in ("fetchone", "fetchmany", "fetchall", "__next__")})
    dbapi.Cursor = _subclass(cursors, methods, ("_glassbox",))

    def cursor(self: Any, factory: Any = dbapi.Cursor) -> Any:
        __tracebackhide__ = True
        return open_cursor(self, factory)

    def shortcut(name: str) -> Any:
        """From Python 3.11, the connection's own would not call `cursor`."""

        def method(self: Any, *args: Any) -> Any:
            __tracebackhide__ = True
            try:
                return getattr(cursor(self), name)(*args)
            except BaseException as error:
                state.hide_frame(error)
                raise

        return functools.wraps(getattr(dbapi.Connection, name))(method)

    shortcuts = {name: shortcut(name) for name in ("execute", "executemany", "executescript")}
    members = {"cursor": cursor, "rollback": state.observed(dbapi.Connection.rollback, _note_rollback), **shortcuts}
    connections = dbapi.Connection = _subclass(dbapi.Connection, members)

    def connect_and_watch(_self: object, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        try:
            return connect(*args, **({"factory": connections, **kwargs} if len(args) <= FACTORY else kwargs))
        except BaseException as error:
            state.hide_frame(error)
            raise

    # Like the built-in function, and unlike one in Python, an object is not bound when it is a class's attribute.
    members = {"__call__": connect_and_watch, "__reduce__": lambda _: "connect"}
    dbapi.connect = functools.update_wrapper(type("connect", (), members)(), connect)
    dbapi.connect.__module__ = "sqlite3"
