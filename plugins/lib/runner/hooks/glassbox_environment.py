"""The pytest plugin that takes what the adapters added to the environment out of it again, while tests run.

Tests and their children then never see it, and a pytest that a test starts has no hooks.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import sys
from collections.abc import Generator, MutableMapping
from typing import Any

import pytest
from glassbox_journal import SCRATCH, Journal, when_imported

_FOLDER = os.path.join(SCRATCH, "python")

with open(os.path.join(SCRATCH, "hidden-edits.json"), encoding="utf-8") as _file:
    #: In the order in which the host made them.
    _edits: list[dict[str, Any]] = json.load(_file)
if all(edit["name"] != "PYTHONPATH" for edit in _edits):
    # A shim has made this one.
    _edits.append({"name": "PYTHONPATH", "value": _FOLDER, "mode": "append", "separator": ":", "before": None})


def _assign(variables: MutableMapping[str, str], name: str, value: str | None) -> None:
    if value is None:
        variables.pop(name, None)
    else:
        variables[name] = value


def _undo(name: str, value: str, mode: str, separator: str, before: str | None) -> None:
    """Keeps what the command has made of the variable since."""
    now = os.environ.get(name)
    if now == value:
        _assign(os.environ, name, before if mode == "set" or before == "" else None)
    elif now and mode != "set":
        os.environ[name] = now.replace(separator + value, "", 1).replace(value + separator, "", 1)


def _reveal(variables: dict[str, str | None]) -> None:
    """For a program that has run pytest in its own process, and may run it again."""
    for name, value in variables.items():
        _assign(os.environ, name, value)
    sys.path.append(_FOLDER)


def _give_driver_the_preload(transport: Any) -> None:
    """Playwright starts its browsers and makes its calls from a driver in Node."""
    original = transport.get_driver_env

    def get_driver_env() -> dict[str, str]:
        variables: dict[str, str] = original()
        for edit in _edits:
            if edit["name"] == "NODE_OPTIONS":
                variables["NODE_OPTIONS"] = f"{variables.get('NODE_OPTIONS', '')} {edit['value']}".strip()
        return variables

    transport.get_driver_env = get_driver_env


@functools.lru_cache
def _watch_playwright() -> None:
    # The module has had both names.
    for name in ("playwright._impl.transport", "playwright._impl._transport"):
        when_imported(Journal("pytest"), name, _give_driver_the_preload)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    with contextlib.suppress(Exception):
        variables = {edit["name"]: os.environ.get(edit["name"]) for edit in _edits}
        early_config.add_cleanup(functools.partial(_reveal, variables))
        for edit in reversed(_edits):
            _undo(**edit)
        # pytest-xdist has copied the path by now, so its workers still find the hooks.
        sys.path[:] = [folder for folder in sys.path if os.path.normpath(folder) != os.path.normpath(_FOLDER)]
        _watch_playwright()
        # The list in pytest's header, which report files repeat.
        listed = early_config.pluginmanager._plugin_distinfo
        listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", "") != "glassbox_entry"]
    yield
