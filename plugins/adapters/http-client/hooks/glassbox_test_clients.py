"""Watches the test clients of Django and of Werkzeug, which is Flask's. They read no stream that the test would."""

from __future__ import annotations

import functools
import io
from contextvars import ContextVar
from typing import Any

import glassbox_state as state
from glassbox_exchange import Exchange, journal, lines

#: The body of the response that Werkzeug made last, if it had all of it at hand.
_body: ContextVar[bytes] = ContextVar("glassbox_body")


def _start(method: str, url: str, query: str, headers: list[tuple[str, str]], stream: object) -> Exchange:
    # Django wraps the buffer.
    buffer = getattr(stream, "_FakePayload__content", stream)
    body = buffer.getvalue() if isinstance(buffer, io.BytesIO) else None
    return Exchange(method, f"{url}?{query}" if query else url, lines(headers), body, is_in_process=True)


@functools.lru_cache
def _header_name(key: str) -> str | None:
    return key.replace("HTTP_", "", 1).replace("_", "-") if key.startswith(("HTTP_", "CONTENT_")) else None


def _start_wsgi(environ: dict[str, Any]) -> Exchange | None:
    with journal.quietly():
        host = environ.get("HTTP_HOST") or environ.get("SERVER_NAME")
        url = f"{environ.get('wsgi.url_scheme')}://{host}{environ.get('SCRIPT_NAME', '')}{environ['PATH_INFO']}"
        headers = [(name, value) for key, value in environ.items() if (name := _header_name(key)) and value]
        return _start(
            environ["REQUEST_METHOD"], url, environ.get("QUERY_STRING", ""), headers, environ.get("wsgi.input")
        )
    return None


def _start_asgi(scope: dict[str, Any]) -> Exchange | None:
    with journal.quietly():
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
        url = f"{scope['scheme']}://{dict(headers).get('host')}{scope['path']}"
        return _start(scope["method"], url, str(scope.get("query_string") or ""), headers, scope.get("_body_file"))
    return None


def _answer_django(exchange: Exchange | None, response: Any) -> Any:
    with journal.quietly():
        if exchange:
            body = b"" if response.streaming else response.content
            exchange.respond(response.status_code, lines(response.items()), body)
    return response


def watch_django(client: Any) -> None:
    """Its handlers turn an exception into a response, and the client raises it afterwards."""
    call, call_async = client.ClientHandler.__call__, client.AsyncClientHandler.__call__

    @functools.wraps(call)
    def handle(self: object, environ: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        return _answer_django(_start_wsgi(environ), call(self, environ))

    @functools.wraps(call_async)
    async def handle_async(self: object, scope: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        return _answer_django(_start_asgi(scope), await call_async(self, scope))

    client.ClientHandler.__call__, client.AsyncClientHandler.__call__ = handle, handle_async


def watch_werkzeug(test: Any) -> None:
    run, respond = test.Client.run_wsgi_app, test.Response.get_wsgi_response

    @functools.wraps(respond)
    def get_wsgi_response(self: Any, environ: object) -> Any:
        __tracebackhide__ = True
        try:
            chunks = self.response if isinstance(self.response, (list, tuple)) else ()
            is_plain = len(chunks) == 1 and type(chunks[0]) is bytes
            _body.set(chunks[0] if is_plain else b"".join(self.iter_encoded()) if chunks else b"")
        except Exception as error:  # noqa: BLE001
            journal.hook_failed(error)
        return respond(self, environ)

    @functools.wraps(run)
    def run_wsgi_app(self: object, environ: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        exchange = _start_wsgi(environ)
        _body.set(b"")
        try:
            chunks, status, headers = run(self, environ, *args, **kwargs)
        except BaseException as error:
            if exchange:
                exchange.fail(error)
            state.hide_frame(error)
            raise
        with journal.quietly():
            if exchange:
                exchange.respond(int(status.split()[0]), lines(headers), _body.get())
        return chunks, status, headers

    test.Client.run_wsgi_app, test.Response.get_wsgi_response = run_wsgi_app, get_wsgi_response
