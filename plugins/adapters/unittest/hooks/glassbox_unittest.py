"""Listens to `unittest.TestResult`, which the result of every runner calls. Until one does, it loads nothing more."""

from __future__ import annotations

import functools
import os
import sys

import glassbox_state as state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

EVENTS = (
    *("startTestRun", "stopTestRun", "startTest", "stopTest", "addError", "addFailure", "addSkip", "addSubTest"),
    *("addExpectedFailure", "addUnexpectedSuccess"),
)

#: The process in which Django replays what its forked workers have reported themselves.
_replaying: list[int] = []


def _before(owner: type, name: str, observe: Callable[..., None]) -> None:
    def observe_own_run(*args: Any, **kwargs: Any) -> None:
        # Under another runner, unittest is what is being tested.
        if state.test_process is None or "glassbox_unittest_run" in sys.modules:
            observe(*args, **kwargs)

    setattr(owner, name, state.observed(getattr(owner, name), observe_own_run))


def _tell(event: str, result: object, *args: object, **kwargs: object) -> None:
    if os.getpid() not in _replaying:
        __import__("glassbox_unittest_run").tell(event, result, *args, *kwargs.values())


def watch(unittest: Any) -> None:
    for event in EVENTS:
        _before(unittest.TestResult, event, functools.partial(_tell, event))
    # Before the tests' modules are imported.
    _before(unittest.TestProgram, "createTests", lambda *_args, **_kwargs: _tell("load", None))
    _before(unittest.TextTestRunner, "run", lambda _runner, test: _tell("plan", None, test))


def watch_django(runner: Any) -> None:
    _before(runner.DiscoverRunner, "build_suite", lambda *_args, **_kwargs: _tell("load", None))
    # Without tblib, a worker dies here of its first failure, before it has told its base class.
    _before(runner.RemoteTestResult, "check_picklable", functools.partial(_tell, "addFailure"))
    run = runner.ParallelTestSuite.run

    @functools.wraps(run)
    def run_in_workers(self: object, result: object) -> Any:
        # Workers that are not forked have no hooks, and then the replay is all there is.
        _replaying[:] = [os.getpid()] if runner.multiprocessing.get_start_method() == "fork" else []
        try:
            return run(self, result)
        finally:
            _replaying.clear()

    runner.ParallelTestSuite.run = run_in_workers
