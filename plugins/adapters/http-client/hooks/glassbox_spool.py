"""Appends to this process's spool of HTTP calls, which the host reads and removes while the tests run.

Each frame is on disk when the call returns, and no failure to write reaches the tests.
"""

from __future__ import annotations

import os
from _thread import RLock
from types import SimpleNamespace

from glassbox_journal import SCRATCH, now

FILE_BYTES = 2 << 20

# Tests fake the file system by replacing module attributes. They do not look in here.
_real = SimpleNamespace(open=os.open, write=os.write, close=os.close, fstat=os.fstat, getpid=os.getpid)


class Spool:
    def __init__(self) -> None:
        self._begin()
        os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        self.pid: int = _real.getpid()
        self._lock, self._name = RLock(), f"{SCRATCH}/calls/{self.pid}-{now():.0f}"
        self._file, self._inode, self._files = -1, 0, 0

    def write(self, data: bytes) -> None:
        """Takes whole frames."""
        with self._lock:
            try:
                if not self._has_room():
                    self._file = _real.open(
                        f"{self._name}.{self._files}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600
                    )
                    self._inode, self._files = _real.fstat(self._file).st_ino, self._files + 1
                # Nothing can be read behind a frame that is cut short.
                if _real.write(self._file, data) < len(data):
                    self._close()
            except OSError:
                pass

    def _has_room(self) -> bool:
        """The host removes an idle file. A daemon closes all descriptors, and may then use the number for its own."""
        try:
            status = _real.fstat(self._file)
        except OSError:
            return False
        if status.st_ino != self._inode:
            return False
        if status.st_nlink and status.st_size < FILE_BYTES:
            return True
        self._close()
        return False

    def _close(self) -> None:
        file, self._file = self._file, -1
        _real.close(file)


spool = Spool()
