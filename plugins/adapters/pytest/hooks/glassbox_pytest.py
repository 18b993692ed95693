"""The pytest plugin that reports each attempt, from the process that runs it."""

from __future__ import annotations

import os
import re
import sys
import textwrap
import threading
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import glassbox_actions
import glassbox_attempts
import pytest
from glassbox_failure import Failure, describe_exception, describe_running, is_machinery, is_own
from glassbox_journal import Journal, now, quote
from glassbox_task import task

MAX_OUTPUT_CHARS = 32 * 1024
MAX_FAILURES = 5
_FRAME = re.compile(r"(\S.*):\d+: in \S+$")
#: Those that a single test needs too.
OPTIONS = ("-c", "--config-file", "--rootdir", "-p", "-o", "--override-ini", "--import-mode", "--ds", "--timeout")
#: pytest prints a letter for each subtest, into the output that it is capturing.
PROGRESS = re.compile(r"(?:^|\n)[u,]+$")
#: They are quicker. pytest needs a pluggy that has them from this version.
_HAS_NEW_WRAPPERS = getattr(pytest, "version_tuple", (0,))[0] >= 8

journal = Journal("pytest")
_project = glassbox_attempts.project()
_PROJECT_ATTR = "" if _project is None else f'"project":{quote(_project)},'


@dataclass
class Attempt:
    item: pytest.Item
    #: Of its test.
    id: str
    key: str
    started: float
    outcome: str = "passed"
    phase: str | None = None
    failures: list[Failure] = field(default_factory=list)


def _describe(item: Any, call: Any, report: Any) -> Failure:
    if call.excinfo is None:
        failure = Failure(report.longreprtext)
    elif hasattr(report.longrepr, "errorstring"):
        failure = Failure(report.longrepr.errorstring.splitlines()[0])
    elif type(item).__name__ == "DoctestItem":
        failure = Failure(report.longreprtext)
    else:
        failure = describe_exception(call.excinfo.value)
    if failure.file is not None:
        return failure
    path, line, _ = item.location
    return failure._replace(file=os.path.join(item.config.rootpath, path), line=0 if line is None else line + 1)


def _invocation(config: pytest.Config) -> dict[str, object]:
    args, program = [str(word) for word in config.invocation_params.args], glassbox_attempts.program("pytest")
    command = program + glassbox_attempts.options(args, OPTIONS)
    return glassbox_attempts.invocation("pytest", command, [*(program[1:] or program), *args])


def name_of(item: pytest.Item) -> tuple[str, str]:
    """Its file and its name."""
    path, bracket, parameters = item.nodeid.partition("::")[2].partition("[")
    return str(item.path), path.replace("::", " › ") + bracket + parameters or item.name


def _identify(attempt: Attempt, **attrs: object) -> dict[str, object]:
    """The `begin` line has the rest."""
    return {"id": attempt.id, "attrs": {"attempt": attempt.key, **attrs}}


class Attempts:
    """An attempt runs from a test's setup to its teardown; a rerun is another."""

    def __init__(self, config: pytest.Config) -> None:
        self._place = f"{_project}:{config.rootpath}"
        self._attempts = glassbox_attempts.Attempts("pytest")
        self._attempt: Attempt | None = None
        self._thread = threading.get_ident()
        journal.when_imported("pytest_timeout", self._watch_timeouts)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        with journal.quietly():
            self._begin(item)
        yield

    def _begin(self, item: pytest.Item) -> None:
        file, name = name_of(item)
        key, started = self._attempts.begin(file, name), now()
        # In a trial, a test's second run is no retry.
        self._attempt = Attempt(item, key if task else f"{self._place}:{item.nodeid}", key, started)
        journal.append(
            f'{{"type":"begin","id":{quote(self._attempt.id)},"name":{quote(name)},"started":{started:.3f},'
            f'"attrs":{{"file":{quote(file)},{_PROJECT_ATTR}"attempt":"{key}","worker":{os.getpid()}}}}}'
        )
        journal.note_progress(started)

    # The outermost wrapper sees the outcome after `xfail` has had its say.
    @pytest.hookimpl(tryfirst=True, **({"wrapper": True} if _HAS_NEW_WRAPPERS else {"hookwrapper": True}))  # type: ignore[call-overload, untyped-decorator]
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        result = yield
        try:
            if self._attempt is not None and (_HAS_NEW_WRAPPERS or result.excinfo is None):
                self._record(call, result if _HAS_NEW_WRAPPERS else result.get_result(), self._attempt)
        except Exception as error:  # noqa: BLE001
            journal.hook_failed(error)
        return result

    def _record(self, call: Any, report: pytest.TestReport, attempt: Attempt) -> None:
        has_failed, when = report.outcome == "failed", report.when
        if has_failed and not attempt.failures:
            self._attempts.failed(attempt.key)
            attempt.outcome, attempt.phase = ("failed", None) if when == "call" else ("errored", when)
        if has_failed and len(attempt.failures) < MAX_FAILURES:
            attempt.failures.append(_describe(attempt.item, call, report))
        elif when != "teardown" and not attempt.failures:
            # Subtests report before their test does, which has the last word.
            attempt.outcome = "skipped" if report.outcome == "skipped" else "passed"
            if when == "call":
                self._attempts.passed(attempt.key)
        # A failure is written at once, in case its teardown hangs.
        if has_failed or when == "teardown":
            self._write(report, attempt)
        if when == "teardown":
            self._attempts.end(attempt.key)
            self._attempt = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Only here does the report of a subtest say which it is."""
        attempt = self._attempt if report.outcome == "failed" else None
        if attempt and hasattr(report, "context") and "(subtest " not in attempt.failures[-1].message:
            with journal.quietly():
                subtest = (report.head_line or "").partition(report.location[2])[2]
                attempt.failures[-1] = attempt.failures[-1].of_subtest(subtest)

    def _write(self, report: pytest.TestReport, attempt: Attempt) -> None:
        duration = now() - attempt.started
        if not attempt.failures:
            journal.append(
                f'{{"type":"test","id":{quote(attempt.id)},"outcome":"{attempt.outcome}","duration":{duration:.3f},'
                f'"attrs":{{"attempt":"{attempt.key}"}}}}'
            )
            return
        first = attempt.failures[0]
        output = "\n".join(PROGRESS.sub("", text.rstrip()) for _, text in report.sections).strip()[-MAX_OUTPUT_CHARS:]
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
            self._cut_short("interrupted", describe_exception(excinfo.value)._replace(message=""))

    def _watch_timeouts(self, plugin: Any) -> None:
        """By its `thread` method, pytest-timeout ends the whole process from a timer."""
        expire = plugin.timeout_timer

        def report_and_expire(item: pytest.Item, settings: Any) -> None:
            with journal.quietly():
                if getattr(settings, "disable_debugger_detection", False) or not plugin.is_debugging():
                    place = describe_running(sys._current_frames()[self._thread])
                    self._cut_short(
                        "timed-out", place._replace(message=f"Timeout (>{settings.timeout}s) from pytest-timeout")
                    )
                    if not hasattr(item.config, "workerinput"):
                        journal.write("finished", early=True)
            expire(item, settings)

        plugin.timeout_timer = report_and_expire

    def _cut_short(self, outcome: str, place: Failure) -> None:
        if self._attempt is None or self._attempt.failures:
            return
        self._attempts.failed(self._attempt.key, waits=False)
        journal.write(
            "test",
            **_identify(self._attempt, code=place.code),
            outcome=outcome,
            duration=now() - self._attempt.started,
            message=place.message,
            stack=place.stack,
            location=place.file and {"file": place.file, "line": place.line},
        )

    def pytest_unconfigure(self) -> None:
        self._attempts.close()


def _collection_error(lines: list[str]) -> str:
    """pytest's report with the error first, and without the frames that import the test's module."""
    errors = textwrap.dedent("\n".join(line[1:] for line in lines if line.startswith("E ")))
    rest, has_own_frame, is_shown = [], False, True
    for line in lines:
        frame = _FRAME.match(line)
        if frame:
            has_own_frame = has_own_frame or is_own(frame[1])
            is_shown = has_own_frame and not is_machinery(frame[1])
        elif not line.startswith(" "):
            is_shown = not line.startswith(("E ", "Hint: ", "Traceback:"))
        if is_shown:
            rest.append(line)
    return "\n".join([errors, *rest]).strip()


class Problems:
    """What fails outside any test. Under xdist, only the controller reports it."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self._started = False
        self._is_planned = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._started = True
        journal.write("started", **_invocation(session.config))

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
                text = _collection_error(report.longreprtext.splitlines())
                journal.problem("collection-error", text, file=str(self._root / report.fspath))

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
        config.pluginmanager.register(Attempts(config))
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Problems(config))
        glassbox_actions.watch(journal)
