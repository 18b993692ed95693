"""Reports the variables that a test process has loaded or set, so that the host masks the secrets among them."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Iterable
from typing import Any

from glassbox_journal import Journal

#: Wider than the host's rules, which decide. A URL, a DSN or JSON may hold a secret under any name.
_MAY_BE_SECRET = re.compile(r"pass|pwd|_pw|secret|token|key|auth|cred|cookie|sig|srf|://|@tcp\(|bearer ", re.IGNORECASE)
_MOST_REPORTED = 2000

_journal = Journal("variables")
_reported: set[str] = set()


def report(variables: Iterable[tuple[Any, Any]]) -> None:
    with contextlib.suppress(Exception):
        for name, value in variables:
            variable = f"{os.fsdecode(name)}={os.fsdecode(value or '')}"
            is_new = variable not in _reported and len(_reported) < _MOST_REPORTED
            if is_new and not variable.startswith("PYTEST_") and _MAY_BE_SECRET.search(variable):
                _reported.add(variable)
                _journal.write("variables", values=[variable])


def _watch_dotenv(module: Any) -> None:
    """`dotenv_values` and pydantic-settings read a file without setting any variable."""
    read = module.DotEnv.dict

    @functools.wraps(read)
    def read_and_report(self: object) -> Any:
        __tracebackhide__ = True
        values = read(self)
        report(values.items())
        return values

    module.DotEnv.dict = read_and_report


def watch() -> None:
    """`os.environ` sets each variable through `os.putenv`, also one that is gone again when its test ends."""
    putenv = os.putenv

    @functools.wraps(putenv)
    def put_and_report(name: Any, value: Any) -> None:
        __tracebackhide__ = True
        putenv(name, value)
        # pytest sets this one three times for each test.
        if name != b"PYTEST_CURRENT_TEST":
            report([(name, value)])

    os.putenv = put_and_report
    report(os.environ.items())
    _journal.when_imported("dotenv.main", _watch_dotenv)
