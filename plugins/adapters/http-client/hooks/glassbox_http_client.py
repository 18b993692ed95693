"""Watches `http.client`, and with it urllib, urllib3 and requests. It sees only what the test itself reads."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from glassbox_exchange import TRACE_HEADER, TRACE_ID, Exchange, called_by_driver, journal, lines


class _Call:
    """What a connection is doing, and then its response."""

    exchange: Exchange | None = None
    #: The first piece that is sent is the headers.
    has_sent_headers = False

    def __init__(self, method: str, url: str) -> None:
        self.method, self.url = method, url


_calls: WeakKeyDictionary[Any, _Call] = WeakKeyDictionary()
_Observer = Callable[..., None]


def _wrap(owner: type, name: str, before: _Observer | None = None, after: _Observer | None = None) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if before:
            try:
                before(self, *args, **kwargs)
            except Exception as error:  # noqa: BLE001
                journal.hook_failed(error)
        try:
            result = original(self, *args, **kwargs)
        except BaseException as error:
            with journal.quietly():
                if call := _calls.get(self):
                    call.exchange = call.exchange or Exchange(call.method, call.url, "")
                    call.exchange.fail(error)
            raise
        if after:
            try:
                after(self, result)
            except Exception as error:  # noqa: BLE001
                journal.hook_failed(error)
        return result

    setattr(owner, name, wrapper)


def _start(connection: Any, method: str, url: str, *_args: object, **_kwargs: object) -> None:
    if called_by_driver():
        _calls.pop(connection, None)
        return
    if url.startswith("/"):
        scheme = "https" if connection.default_port == 443 else "http"
        host = connection._tunnel_host or connection.host
        port = connection._tunnel_port or connection.port
        authority = f"[{host}]" if ":" in host else host
        url = f"{scheme}://{authority}{'' if port == connection.default_port else f':{port}'}{url}"
    _calls[connection] = _Call(method, url)


def _end_headers(connection: Any, *_args: object, **_kwargs: object) -> None:
    if call := _calls.get(connection):
        if TRACE_ID and not any(line.lower().startswith(TRACE_HEADER.lower().encode()) for line in connection._buffer):
            connection.putheader(TRACE_HEADER, TRACE_ID)
        call.exchange = Exchange(call.method, call.url, b"\n".join(connection._buffer[1:]).decode("latin-1"))


def _send(connection: Any, data: object) -> None:
    if (call := _calls.get(connection)) and call.exchange:
        if call.has_sent_headers:
            call.exchange.send(data)
        call.has_sent_headers = True


def _respond(connection: Any, response: Any) -> None:
    if (call := _calls.pop(connection, None)) and call.exchange:
        _calls[response] = call
        call.exchange.respond(response.status, lines(response.headers.raw_items()))


def _read(response: Any, data: bytes) -> None:
    if (call := _calls.get(response)) and call.exchange:
        call.exchange.receive(data, is_last=response.isclosed())


def _read_chunk(response: Any, data: bytes) -> None:
    if (call := _calls.get(response._fp)) and call.exchange:
        call.exchange.receive(data, is_last=response.chunk_left is None)


def watch(client: Any) -> None:
    _wrap(client.HTTPConnection, "putrequest", before=_start)
    _wrap(client.HTTPConnection, "endheaders", before=_end_headers)
    _wrap(client.HTTPConnection, "send", before=_send)
    _wrap(client.HTTPConnection, "getresponse", after=_respond)
    _wrap(client.HTTPResponse, "read", after=_read)
    _wrap(client.HTTPResponse, "read1", after=_read)


def watch_urllib3(response: Any) -> None:
    """urllib3 reads a chunked body from the socket itself."""
    _wrap(response.HTTPResponse, "_handle_chunk", after=_read_chunk)
