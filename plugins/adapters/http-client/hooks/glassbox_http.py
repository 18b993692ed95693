"""The pytest plugin that records the HTTP calls of tests."""

from __future__ import annotations

import functools
from typing import Any

import glassbox_variables
from glassbox_journal import Journal, when_imported

# Now, as a conftest.py is loaded before `pytest_configure`.
glassbox_variables.watch()


def _watch_http_client(module: Any) -> None:
    import glassbox_http_client

    glassbox_http_client.watch(module)


def _watch_urllib3(module: Any) -> None:
    import glassbox_http_client

    glassbox_http_client.watch_urllib3(module)


def _watch_httpx(module: Any) -> None:
    import glassbox_httpx

    glassbox_httpx.watch(module)


@functools.lru_cache
def _watch() -> None:
    journal = Journal("http-client")
    when_imported(journal, "http.client", _watch_http_client)
    when_imported(journal, "urllib3.response", _watch_urllib3)
    when_imported(journal, "httpx", _watch_httpx)


def pytest_configure() -> None:
    _watch()
