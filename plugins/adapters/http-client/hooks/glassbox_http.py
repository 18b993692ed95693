"""Records the HTTP calls of a process that runs tests."""

from __future__ import annotations

import glassbox_variables
from glassbox_journal import Journal
from glassbox_loader import hook_at

#: A client's module, and the hook that gets it.
_CLIENTS = {
    "http.client": "glassbox_http_client.watch",
    "urllib3.response": "glassbox_http_client.watch_urllib3",
    "httpx": "glassbox_httpx.watch",
    "httpx2": "glassbox_httpx.watch",
    "starlette.testclient": "glassbox_httpx.watch_starlette",
    "django.test.client": "glassbox_test_clients.watch_django",
    "werkzeug.test": "glassbox_test_clients.watch_werkzeug",
}


def watch(_attempts: object) -> None:
    glassbox_variables.watch()
    journal = Journal("http-client")
    for client, hook in _CLIENTS.items():
        journal.when_imported(client, hook_at(hook))
