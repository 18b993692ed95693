"""The pytest plugin that reports each attempt, from the process that runs it."""

from __future__ import annotations

import itertools
import os
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import glassbox_actions
import pytest
from glassbox_failure import Failure, describe, describe_exception
from glassbox_journal import Journal, current, now
from glassbox_recorder import Recorder

MAX_OUTPUT_CHARS = 32 * 1024
MAX_FAILURES = 5

journal = Journal("pytest")
_numbers = itertools.count(1)


@dataclass
class Attempt:
    item: pytest.Item
    key: str
    started: float
    outcome: str = "passed"
    phase: str | None = None
    failures: list[Failure] = field(default_factory=list)


def _identify(attempt: Attempt, **attrs: object) -> dict[str, object]:
    item = attempt.item
    path, bracket, parameters = item.nodeid.partition("::")[2].partition("[")
    return {
        "id": f"{item.config.rootpath}:{item.nodeid}",
        "name": path.replace("::", " › ") + bracket + parameters or item.name,
        "started": attempt.started,
        "attrs": {"file": str(item.path), "attempt": attempt.key, "worker": os.getpid(), **attrs},
    }


class Attempts:
    """An attempt runs from a test's setup to its teardown; a rerun is another."""

    def __init__(self) -> None:
        self._recorder = Recorder()
        self._attempt: Attempt | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        with journal.quietly():
            self._attempt = Attempt(item, f"pytest-{os.getpid()}-{next(_numbers)}", now())
            current.attempt = self._attempt.key
            journal.write("begin", **_identify(self._attempt))
            journal.note_progress()
            self._recorder.send(op="begin", attempt=self._attempt.key, pid=os.getpid())
        yield

    # The outermost wrapper sees the outcome after `xfail` has had its say.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        result = yield
        with journal.quietly():
            if self._attempt is not None and result.excinfo is None:
                self._record(call, result.get_result(), self._attempt)

    def _record(self, call: Any, report: pytest.TestReport, attempt: Attempt) -> None:
        if report.failed and not attempt.failures:
            self._recorder.await_snapshot(attempt.key)
            attempt.outcome, attempt.phase = ("failed", None) if report.when == "call" else ("errored", report.when)
        if report.failed and len(attempt.failures) < MAX_FAILURES:
            attempt.failures.append(describe(attempt.item, call, report))
        elif report.when != "teardown" and not attempt.failures:
            # Subtests report before their test does, which has the last word.
            attempt.outcome = "skipped" if report.skipped else "passed"
            if report.when == "call":
                self._recorder.send(op="passed", attempt=attempt.key)
        # A failure is written at once, in case its teardown hangs.
        if report.failed or report.when == "teardown":
            self._write(report, attempt)
        if report.when == "teardown":
            self._recorder.send(op="end", attempt=attempt.key)
            self._attempt = current.attempt = None

    def _write(self, report: pytest.TestReport, attempt: Attempt) -> None:
        duration = now() - attempt.started
        if not attempt.failures:
            journal.write("test", **_identify(attempt), outcome=attempt.outcome, duration=duration)
            return
        first = attempt.failures[0]
        output = "\n".join(text.rstrip() for _, text in report.sections)[-MAX_OUTPUT_CHARS:]
        journal.write(
            "test",
            **_identify(attempt, phase=attempt.phase, code=first.code, output=output or None),
            outcome="timed-out" if first.message.startswith("Failed: Timeout") else attempt.outcome,
            duration=duration,
            message="\n\n".join(failure.message for failure in attempt.failures),
            stack="\n".join(failure.stack for failure in attempt.failures),
            location={"file": first.file, "line": first.line},
        )

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """A run that times out is interrupted first, which tells where its test hangs."""
        with journal.quietly():
            if self._attempt is not None and not self._attempt.failures:
                place = describe_exception(excinfo.value)
                journal.write(
                    "test",
                    **_identify(self._attempt, code=place.code),
                    outcome="interrupted",
                    duration=now() - self._attempt.started,
                    stack=place.stack,
                    location=place.file and {"file": place.file, "line": place.line},
                )

    def pytest_unconfigure(self) -> None:
        self._recorder.close()


class Problems:
    """What fails outside any test. Under xdist, only the controller reports it."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self._started = False
        self._is_planned = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        self._started = True
        journal.write("started", name="pytest")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        journal.write("plan", tests=len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        # Each worker collects all the tests, and the controller none.
        if not self._is_planned:
            self._is_planned = True
            journal.write("plan", tests=len(ids))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            with journal.quietly():
                lines = report.longreprtext.splitlines()
                errors = [line[1:].strip() for line in lines if line.startswith("E ")]
                rest = [line for line in lines if not line.startswith(("E ", "Hint: ", "Traceback:"))]
                journal.problem("collection-error", "\n".join(errors + rest), file=str(self._root / report.fspath))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        journal.problem("crash", str(report.longrepr))

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        with journal.quietly():
            journal.problem("global-error", describe_exception(excinfo.value).text())

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if isinstance(excinfo.value, pytest.exit.Exception):
            journal.problem("global-error", f"pytest.exit: {excinfo.value}")

    def pytest_unconfigure(self) -> None:
        if self._started:
            journal.write("finished")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    result: Any = yield
    if result.excinfo is not None:
        with journal.quietly():
            error = result.excinfo[1]
            journal.write("runner", name="pytest")
            text = describe_exception(error.__cause__ or error).text()
            journal.problem("load-error", text, file=getattr(error, "path", None))


def pytest_configure(config: pytest.Config) -> None:
    only_lists = any(config.getoption(name, False) for name in ("collectonly", "showfixtures", "help", "version"))
    if only_lists:
        return
    with journal.quietly():
        config.pluginmanager.register(Attempts())
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Problems(config))
        glassbox_actions.watch(journal)
