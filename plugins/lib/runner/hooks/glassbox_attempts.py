"""Tells the browser recorder and the other hooks which attempt runs in this process."""

from __future__ import annotations

import itertools
import os
import sys

import glassbox_environment
import glassbox_state as state
from glassbox_journal import now
from glassbox_loader import FIRST_FOLDER
from glassbox_recorder import Recorder

_numbers = itertools.count(1)


def claim() -> None:
    """Marks this process as one that runs tests. What it starts from now on is part of a test, and gets no hooks."""
    state.test_process = os.getpid()
    glassbox_environment.hide()


def project() -> str | None:
    """tox and nox run the same tests in several environments."""
    return os.environ.get("TOX_ENV_NAME") or os.environ.get("NOX_CURRENT_SESSION")


def invocation(name: str, command: list[str] | None, words: list[str]) -> dict[str, object]:
    """The fields of a `started` line. `command` starts the runner again, without its choice of tests.

    `words` are the arguments by which Python starts it as it was started, and not coverage.py or a profiler around it.
    """
    flags = __import__("subprocess")._args_from_interpreter_flags()
    return {
        "process": {"words": [sys.executable, *flags, *words], "variables": glassbox_environment.original()},
        "name": name,
        "command": command,
        "time": now(),
        "cwd": FIRST_FOLDER,
        "script": os.environ.get("npm_lifecycle_script"),
        "variables": dict(os.environ),
    }


def options(args: list[str], with_value: tuple[str, ...]) -> list[str]:
    """Those of the arguments that are one of these options, with their values."""
    return [
        word for before, word in zip(["", *args], args) if word.partition("=")[0] in with_value or before in with_value
    ]


def program(module: str) -> list[str]:
    """How this process was started, if that was by the module's own script."""
    is_script = os.path.basename(sys.argv[0]) == module
    return (
        [os.path.join(FIRST_FOLDER, sys.argv[0]).replace("/./", "/")] if is_script else [sys.executable, "-m", module]
    )


class Attempts:
    """Waking the recorder takes a tenth of a quick test's time. So it is told only of attempts that may use a browser."""

    def __init__(self, runner: str) -> None:
        self._runner, self._recorder = runner, Recorder()
        #: The process that runs the attempt, until the recorder has been told of that.
        self._untold: int | None = None
        state.on_child.append(self._tell_begin)

    def begin(self, file: str | None, name: str) -> str:
        """Returns the attempt's key."""
        pid = self._untold = os.getpid()
        state.attempt = f"{self._runner}-{pid}-{next(_numbers)}"
        # Selenium may use a driver that a script has started.
        if state.prune_children() or "selenium" in sys.modules:
            self._tell_begin()
        for listener in state.on_begin:
            listener(state.attempt, file, name)
        return state.attempt

    def _tell_begin(self) -> None:
        if self._untold == os.getpid():
            self._untold = None
            self._recorder.send(op="begin", attempt=state.attempt, pid=os.getpid())

    def failed(self, attempt: str, *, waits: bool = True) -> None:
        """Returns when the recorder has looked at the attempt's pages."""
        for listener in state.on_failure:
            listener(attempt)
        self._tell_begin()
        if waits:
            self._recorder.await_snapshot(attempt)

    def passed(self, attempt: str) -> None:
        if not self._untold:
            self._recorder.send(op="passed", attempt=attempt)

    def end(self, attempt: str) -> None:
        for listener in state.on_end:
            listener(attempt)
        if not self._untold:
            self._recorder.send(op="end", attempt=attempt)
        state.attempt = self._untold = None

    def close(self) -> None:
        self._untold = None
        self._recorder.close()
