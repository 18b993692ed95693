"""Watches `http.client`, and with it urllib, urllib3 and requests. It sees only what the test itself reads."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from glassbox_exchange import TRACE_HEADER, TRACE_ID, Exchange, called_by_driver, journal

#: By connection until the response begins, then by response.
_exchanges: WeakKeyDictionary[Any, Exchange] = WeakKeyDictionary()
_Observer = Callable[..., None]


def _wrap(owner: type, name: str, before: _Observer | None = None, after: _Observer | None = None) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if before:
            with journal.quietly():
                before(self, *args, **kwargs)
        try:
            result = original(self, *args, **kwargs)
        except BaseException as error:
            with journal.quietly():
                if self in _exchanges:
                    _exchanges[self].fail(error)
            raise
        if after:
            with journal.quietly():
                after(self, result, *args)
        return result

    setattr(owner, name, wrapper)


def _start(connection: Any, method: str, url: str, *_args: object, **_kwargs: object) -> None:
    _exchanges.pop(connection, None)
    if called_by_driver():
        return
    if url.startswith("/"):
        scheme = "https" if connection.default_port == 443 else "http"
        host = connection._tunnel_host or connection.host
        port = connection._tunnel_port or connection.port
        authority = f"[{host}]" if ":" in host else host
        url = f"{scheme}://{authority}{'' if port == connection.default_port else f':{port}'}{url}"
    _exchanges[connection] = Exchange(method, url)


def _end_headers(connection: Any, *_args: object, **_kwargs: object) -> None:
    if connection not in _exchanges:
        return
    if TRACE_ID and not any(line.lower().startswith(TRACE_HEADER.lower().encode()) for line in connection._buffer):
        connection.putheader(TRACE_HEADER, TRACE_ID)
    lines = [line.decode("latin-1").partition(": ") for line in connection._buffer[1:]]
    _exchanges[connection].send([(name, value) for name, _, value in lines], None)
    _exchanges[connection].write()
    connection._glassbox_in_headers = True


def _send(connection: Any, data: object) -> None:
    """The first piece that is sent is the headers."""
    if not connection.__dict__.pop("_glassbox_in_headers", False) and connection in _exchanges:
        _exchanges[connection].send([], data)


def _await_response(connection: Any) -> None:
    if connection in _exchanges:
        _exchanges[connection].write()


def _respond(connection: Any, response: Any) -> None:
    if connection in _exchanges:
        _exchanges[response] = _exchanges.pop(connection)
        _exchanges[response].respond(response.status, response.getheaders())


def _read(response: Any, data: bytes, *_args: object) -> None:
    if response in _exchanges:
        _exchanges[response].receive(data, last=response.isclosed())


def _read_chunk(response: Any, data: bytes, *_args: object) -> None:
    if response._fp in _exchanges:
        _exchanges[response._fp].receive(data, last=response.chunk_left is None)


def watch(client: Any) -> None:
    _wrap(client.HTTPConnection, "putrequest", before=_start)
    _wrap(client.HTTPConnection, "endheaders", before=_end_headers)
    _wrap(client.HTTPConnection, "send", before=_send)
    _wrap(client.HTTPConnection, "getresponse", before=_await_response, after=_respond)
    _wrap(client.HTTPResponse, "read", after=_read)
    _wrap(client.HTTPResponse, "read1", after=_read)


def watch_urllib3(response: Any) -> None:
    """urllib3 reads a chunked body from the socket itself."""
    _wrap(response.HTTPResponse, "_handle_chunk", after=_read_chunk)
