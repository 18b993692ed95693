"""Makes unittest and Django run a trial: the chosen tests, in one process, with nothing written to the project."""

from __future__ import annotations

import copy
import sys

import glassbox_state as state
from glassbox_loader import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def _cases(suite: Any) -> Iterator[Any]:
    for test in suite:
        yield from _cases(test) if hasattr(test, "addTest") else [test]


def _choose(suite: Any, result: Any, *_args: object) -> None:
    # The suites inside the first, and those that a test or pytest runs, stay as they are.
    if getattr(result, "_testRunEntered", False) or state.attempt or "glassbox_pytest" in sys.modules:
        return
    from glassbox_task import choose
    from glassbox_unittest_run import name_of

    suite._tests = choose(_cases(suite), name_of, copy.copy)
    result.failfast = False


def _run_in_one_process(django: Any) -> None:
    def before(runner: Any, *_args: object, **_kwargs: object) -> None:
        runner.parallel, runner.pdb = 0, False

    django.DiscoverRunner.build_suite = state.observed(django.DiscoverRunner.build_suite, before)


def _write_no_reports(xmlrunner: Any) -> None:
    xmlrunner._XMLTestResult.generate_reports = lambda *_args: None


def watch(unittest: Any) -> None:
    sys.dont_write_bytecode = True
    unittest.TestSuite.run = state.observed(unittest.TestSuite.run, _choose)
    when_imported("django.test.runner", _run_in_one_process)
    when_imported("xmlrunner.result", _write_no_reports)
