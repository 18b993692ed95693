"""Talks to the browser recorder; host/browser/README.md has the protocol. Without the recorder nothing waits."""

from __future__ import annotations

import os
from json import dumps, loads
from socket import AF_UNIX, socket

RECEIPT_SECONDS = 1
SNAPSHOT_SECONDS = 5


class Recorder:
    def __init__(self) -> None:
        """Connects now, before a test can forbid sockets."""
        self._socket: socket | None = None
        self._unread = b""
        self._requests = 0
        try:
            # A sandbox may forbid Unix sockets.
            self._socket = socket(AF_UNIX)
            self._socket.settimeout(RECEIPT_SECONDS)
            self._socket.connect(os.environ["GLASSBOX_RECORDER"])
        except (KeyError, OSError):
            self.close()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def send(self, **request: object) -> None:
        try:
            if self._socket:
                self._socket.sendall(f"{dumps(request)}\n".encode())
        except OSError:
            self.close()

    def await_snapshot(self, attempt: str) -> None:
        self._requests += 1
        self.send(op="failed", attempt=attempt, id=self._requests)
        if self._socket and self._await(self._socket, "received"):
            self._socket.settimeout(SNAPSHOT_SECONDS)
            self._await(self._socket, "done")
            self._socket.settimeout(RECEIPT_SECONDS)
        else:
            self.close()

    def _await(self, connection: socket, state: str) -> bool:
        try:
            while True:
                while b"\n" not in self._unread:
                    received = connection.recv(4096)
                    if not received:
                        return False
                    self._unread += received
                line, _, self._unread = self._unread.partition(b"\n")
                answer = loads(line)
                if answer.get("id") == self._requests and answer.get("state") == state:
                    return True
        except (OSError, ValueError):
            return False
