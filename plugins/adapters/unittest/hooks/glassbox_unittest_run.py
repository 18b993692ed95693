"""Reports each attempt, from what unittest tells its result."""

from __future__ import annotations

import inspect
import os
import re
import sys
import traceback
from dataclasses import dataclass, field
from typing import Any

import glassbox_attempts
import glassbox_environment
from glassbox_failure import Failure, describe_exception, is_machinery
from glassbox_journal import Journal, now
from glassbox_task import task

MAX_OUTPUT_CHARS = 32 * 1024
MAX_FAILURES = 5
#: Those of Django that a single test needs too.
OPTIONS = ("--settings", "--pythonpath", "--testrunner", "--configuration")

journal = Journal("unittest")
_project = glassbox_attempts.project()


@dataclass
class Attempt:
    test: Any
    result: object
    key: str
    started: float = field(default_factory=now)
    outcome: str = "passed"
    phase: str | None = None
    failures: list[Failure] = field(default_factory=list)
    last_error: BaseException | None = None
    output: str = ""


def _command() -> tuple[list[str], bool]:
    """What starts the runner again, and whether that is a script whose own module holds the tests."""
    script, args = sys.argv[0], sys.argv[1:]
    if args[:1] == ["test"]:
        start = [sys.executable, "-m", "django"] if script.endswith("__main__.py") else [sys.executable, script]
        return [*start, "test", *glassbox_attempts.options(args, OPTIONS)], False
    if script.endswith((" -m unittest", "unittest/__main__.py")):
        return [sys.executable, "-m", "unittest"], False
    return [sys.executable, script], True


def _file_of(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__file__", None)


def _selector(module: str, path: str, file: str | None = None) -> list[str]:
    """`discover -s tests` makes that folder the top, from which a dotted name would not be found again."""
    file, (command, is_script) = file or _file_of(module), _command()
    if module == "__main__" or (is_script and file is None):
        return [path]
    top = re.sub(r"/__init__\.py$", "", file or "").rsplit("/", module.count(".") + 1)[0]
    if command[-1] != "unittest" or not top or os.path.samefile(top, "."):
        return [f"{module}.{path}".rstrip(".")]
    pattern = ["-k", f"*.{path}" if "." in path else f".{path}."] if path else []
    return ["discover", "-s", os.path.relpath(top), "-p", os.path.basename(file or ""), *pattern]


def _words() -> list[str]:
    """The arguments by which Python started this process."""
    module = getattr(sys.modules["__main__"].__spec__, "name", "")
    return [*(["-m", re.sub(r"\.__main__$", "", module)] if module else sys.argv[:1]), *sys.argv[1:]]


def name_of(test: Any) -> tuple[str | None, str]:
    """Its file and its name. A doctest or a function's case has a name of its own."""
    kind, method = type(test), getattr(test, "_testMethodName", "runTest")
    file = _file_of(kind.__module__)
    return file and os.path.abspath(file), test.id() if method == "runTest" else f"{kind.__qualname__} › {method}"


def _identify(test: Any, attempt: Attempt | None = None, **attrs: object) -> dict[str, object]:
    kind, method, (file, name) = type(test), getattr(test, "_testMethodName", "runTest"), name_of(test)
    attrs = {"file": file, "project": _project, "worker": os.getpid(), **attrs}
    if attempt and attempt.outcome not in ("passed", "skipped") and method != "runTest":
        attrs["selector"] = _selector(kind.__module__, f"{kind.__qualname__}.{method}")
    return {
        # In a trial, a test's second run is no retry.
        "id": attempt.key if task and attempt else f"{_project}:{file}:{test.id()}",
        "name": name,
        "started": attempt and attempt.started,
        "attrs": {"attempt": attempt and attempt.key, **attrs},
    }


def _declaration(test: Any) -> dict[str, Any]:
    code = getattr(inspect.unwrap(getattr(test, getattr(test, "_testMethodName", ""), print)), "__code__", None)
    return {"file": code.co_filename, "line": code.co_firstlineno} if code else {}


class Run:
    """Its methods are named after those of the result."""

    def __init__(self) -> None:
        self._attempts = glassbox_attempts.Attempts("unittest")
        self._attempt: Attempt | None = None
        self.pid = os.getpid()
        self._streams: list[Any] = []
        self._is_runner = False

    def is_nested(self, result: object) -> bool:
        """A test may run tests of its own."""
        return self._attempt is not None and result is not self._attempt.result

    def load(self, _result: object) -> None:
        glassbox_attempts.claim()
        self._is_runner = True

    def plan(self, _result: object, suite: Any) -> None:
        journal.write("plan", tests=suite.countTestCases())

    def startTestRun(self, _result: object) -> None:
        glassbox_attempts.claim()
        invocation = glassbox_attempts.invocation("unittest", _command()[0], _words())
        if not self._is_runner:
            # A script that builds its own suite may do anything else, so it is not run again unasked.
            del invocation["process"]
        journal.write("started", **invocation)

    def stopTestRun(self, _result: object) -> None:
        journal.write("finished")
        glassbox_environment.reveal()

    def startTest(self, result: object, test: Any) -> None:
        if type(test).__name__ == "_FailedTest":
            return
        glassbox_attempts.claim()
        self._attempt = Attempt(test, result, self._attempts.begin(*name_of(test)))
        self._watch_output()
        journal.write("begin", **_identify(test, self._attempt))
        journal.note_progress(now())

    def _watch_output(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            if all(stream is not known for known in self._streams) and hasattr(stream, "__dict__"):
                self._streams.append(stream)
                stream.write = self._recording(stream.write)  # type: ignore[method-assign]

    def _recording(self, write: Any) -> Any:
        def record(text: str) -> Any:
            written, attempt = write(text), self._attempt
            # The runner prints its progress before the test has ended.
            if attempt and not sys._getframe(1).f_globals.get("__name__", "").endswith(
                ("unittest.runner", "test.runner")
            ):
                attempt.output = (attempt.output + text)[-MAX_OUTPUT_CHARS:]
            return written

        return record

    def addFailure(self, _result: object, test: Any, error: Any, subtest: str = "") -> None:
        failure, attempt = describe_exception(error[1]), self._attempt
        if attempt is None:
            self._fail_outside_tests(test, failure)
            return
        if not attempt.failures:
            self._attempts.failed(attempt.key)
            steps = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error[2])}
            attempt.phase = "setup" if "_callSetUp" in steps else "teardown" if "_callTearDown" in steps else None
            attempt.outcome = "errored" if attempt.phase else "failed"
        if attempt.last_error is error[1]:
            attempt.failures.pop()
        if len(attempt.failures) < MAX_FAILURES:
            attempt.last_error = error[1]
            attempt.failures.append(failure.of_subtest(subtest) if subtest else failure)
        # At once, in case its teardown hangs.
        self._write(attempt)

    addError = addFailure

    def _fail_outside_tests(self, test: Any, failure: Failure) -> None:
        """A module that cannot be imported, or the set-up of a class or module."""
        if type(test).__name__ == "_FailedTest":
            # The message holds the whole traceback of the import.
            lines = failure.message.splitlines()
            printed = re.findall(r'File "(?!<)(.*)", line (\d+), in (.*)', failure.message)
            frames = [frame for frame in printed if not is_machinery(frame[0])]
            text = "\n".join(
                [lines[-1], *(f"    at {name} ({file}:{line})" for file, line, name in frames[::-1]), lines[0]]
            )
            module, file = test._testMethodName, frames[0][0] if frames else None
            journal.problem("load-error", text, file=file or module, selector=_selector(module, "", file))
            return
        step, _, path = test.id().rstrip(")").partition(" (")
        module, _, kind = path.rpartition(".") if step.endswith("Class") else (path, "", "")
        attrs = {"file": _file_of(module), "project": _project, "code": failure.code}
        journal.write(
            "test",
            id=f"{_project}:{test.id()}",
            name=f"{kind or module} › {step}",
            outcome="errored",
            started=now(),
            message=failure.message,
            stack=failure.stack,
            location=failure.file and {"file": failure.file, "line": failure.line},
            attrs={
                **attrs,
                "phase": "setup" if step.startswith("set") else "teardown",
                "selector": _selector(module, kind),
            },
        )

    def addSubTest(self, result: object, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self.addFailure(result, test, error, subtest._subDescription())

    def addSkip(self, _result: object, test: Any, _reason: object) -> None:
        if self._attempt is None:
            # Python 3.12.1 does not start a test that it skips, and no version one whose class is skipped in its set-up.
            journal.write("test", **_identify(test), outcome="skipped")
        elif test is self._attempt.test and not self._attempt.failures:
            self._attempt.outcome = "skipped"

    addExpectedFailure = addSkip

    def addUnexpectedSuccess(self, _result: object, _test: Any) -> None:
        if self._attempt is not None:
            self._attempt.outcome = "failed"
            self._attempt.failures.append(Failure("Expected to fail, but passed."))

    def stopTest(self, _result: object, _test: Any) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt is None:
            return
        interruption = sys.exc_info()[1]
        if isinstance(interruption, KeyboardInterrupt) and not attempt.failures:
            # A run that times out is interrupted first, which tells where its test hangs.
            attempt.outcome = "interrupted"
            attempt.failures.append(describe_exception(interruption)._replace(message=""))
            self._attempts.failed(attempt.key, waits=False)
        self._write(attempt)
        self._attempts.end(attempt.key)

    def _write(self, attempt: Attempt) -> None:
        result = {"outcome": attempt.outcome, "duration": now() - attempt.started}
        if not attempt.failures:
            journal.write("test", **_identify(attempt.test, attempt), **result)
            return
        first = attempt.failures[0]
        journal.write(
            "test",
            **_identify(attempt.test, attempt, phase=attempt.phase, code=first.code, output=attempt.output or None),
            **result,
            message="\n\n".join(failure.message for failure in attempt.failures),
            stack="\n".join(failure.stack for failure in attempt.failures),
            location={"file": first.file, "line": first.line} if first.file else _declaration(attempt.test),
        )


_run = Run()


def tell(event: str, result: object, *args: object) -> None:
    global _run
    with journal.quietly():
        if _run.is_nested(result):
            return
        if _run.pid != os.getpid():
            # A forked worker needs a connection of its own to the recorder.
            _run = Run()
        getattr(_run, event)(result, *args)
