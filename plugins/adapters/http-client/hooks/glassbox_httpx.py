"""Watches the transports of httpx and httpx2: those that use the network, and those that call an app in the test's process."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

import glassbox_state as state
from glassbox_exchange import TRACE_HEADER, TRACE_ID, Exchange, journal, raw_lines


def _start(request: Any, is_in_process: bool) -> Exchange | None:
    with journal.quietly():
        if TRACE_ID:
            request.headers.setdefault(TRACE_HEADER, TRACE_ID)
        headers, body = raw_lines(request.headers.raw), getattr(request, "_content", None)
        return Exchange(request.method, str(request.url), headers, body, is_in_process)
    return None


@functools.lru_cache
def _tee(httpx: Any) -> type:
    class Tee(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, exchange: Exchange) -> None:
            self._stream, self._exchange = stream, exchange

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._exchange.receive(chunk)
                yield chunk

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._exchange.receive(chunk)
                yield chunk

        def close(self) -> None:
            self._exchange.receive(b"", is_last=True)
            self._stream.close()

        async def aclose(self) -> None:
            self._exchange.receive(b"", is_last=True)
            await self._stream.aclose()

    return Tee


def _follow(httpx: Any, exchange: Exchange | None, response: Any) -> Any:
    with journal.quietly():
        if exchange and isinstance(response.stream, httpx.ByteStream):
            exchange.respond(response.status_code, raw_lines(response.headers.raw), b"".join(response.stream))
        elif exchange:
            exchange.respond(response.status_code, raw_lines(response.headers.raw))
            response.stream = _tee(httpx)(response.stream, exchange)
    return response


def _watch_transport(httpx: Any, transport: Any, *, is_in_process: bool) -> None:
    handle = transport.handle_request

    @functools.wraps(handle)
    def wrapper(self: Any, request: Any) -> Any:
        __tracebackhide__ = True
        if request.url.scheme in ("ws", "wss"):
            return handle(self, request)
        exchange = _start(request, is_in_process)
        try:
            return _follow(httpx, exchange, handle(self, request))
        except BaseException as error:
            if exchange:
                exchange.fail(error)
            state.hide_frame(error)
            raise

    transport.handle_request = wrapper


def _watch_async_transport(httpx: Any, transport: Any, *, is_in_process: bool) -> None:
    handle = transport.handle_async_request

    @functools.wraps(handle)
    async def wrapper(self: Any, request: Any) -> Any:
        __tracebackhide__ = True
        exchange = _start(request, is_in_process)
        try:
            return _follow(httpx, exchange, await handle(self, request))
        except BaseException as error:
            if exchange:
                exchange.fail(error)
            state.hide_frame(error)
            raise

    transport.handle_async_request = wrapper


def watch(httpx: Any) -> None:
    _watch_transport(httpx, httpx.HTTPTransport, is_in_process=False)
    _watch_transport(httpx, httpx.WSGITransport, is_in_process=True)
    _watch_async_transport(httpx, httpx.AsyncHTTPTransport, is_in_process=False)
    _watch_async_transport(httpx, httpx.ASGITransport, is_in_process=True)


def watch_starlette(testclient: Any) -> None:
    """FastAPI's `TestClient` is Starlette's."""
    _watch_transport(testclient.httpx, testclient._TestClientTransport, is_in_process=True)
