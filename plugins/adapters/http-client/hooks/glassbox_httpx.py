"""Watches the transports of httpx: those that use the network, and those that call an app in the test's process."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

from glassbox_exchange import TRACE_HEADER, TRACE_ID, Exchange, journal


def _start(request: Any) -> Exchange:
    exchange = Exchange(request.method, str(request.url))
    with journal.quietly():
        if TRACE_ID:
            request.headers.setdefault(TRACE_HEADER, TRACE_ID)
        exchange.send(request.headers.multi_items(), getattr(request, "_content", None))
        exchange.write()
    return exchange


def watch(httpx: Any) -> None:
    class Tee(httpx.SyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, exchange: Exchange) -> None:
            self._stream, self._exchange = stream, exchange

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._exchange.receive(chunk, last=False)
                yield chunk

        def close(self) -> None:
            self._exchange.write()
            self._stream.close()

    class AsyncTee(httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, exchange: Exchange) -> None:
            self._stream, self._exchange = stream, exchange

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._exchange.receive(chunk, last=False)
                yield chunk

        async def aclose(self) -> None:
            self._exchange.write()
            await self._stream.aclose()

    def follow(exchange: Exchange, response: Any, tee: type) -> Any:
        with journal.quietly():
            exchange.respond(response.status_code, response.headers.multi_items())
            response.stream = tee(response.stream, exchange)
        return response

    def wrap(handle: Any) -> Any:
        @functools.wraps(handle)
        def wrapper(self: Any, request: Any) -> Any:
            __tracebackhide__ = True
            exchange = _start(request)
            try:
                return follow(exchange, handle(self, request), Tee)
            except BaseException as error:
                exchange.fail(error)
                raise

        return wrapper

    def wrap_async(handle: Any) -> Any:
        @functools.wraps(handle)
        async def wrapper(self: Any, request: Any) -> Any:
            __tracebackhide__ = True
            exchange = _start(request)
            try:
                return follow(exchange, await handle(self, request), AsyncTee)
            except BaseException as error:
                exchange.fail(error)
                raise

        return wrapper

    for transport in (httpx.HTTPTransport, httpx.WSGITransport):
        transport.handle_request = wrap(transport.handle_request)
    for transport in (httpx.AsyncHTTPTransport, httpx.ASGITransport):
        transport.handle_async_request = wrap_async(transport.handle_async_request)
