"""The pytest plugin that hides the hooks while tests run. A pytest that a test starts then has none."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Generator
from typing import Any

import glassbox_attempts
import glassbox_environment
import pytest
from glassbox_loader import when_imported


def _give_driver_the_preload(transport: Any) -> None:
    """Playwright starts its browsers and makes its calls from a driver in Node."""
    original = transport.get_driver_env

    def get_driver_env() -> dict[str, str]:
        variables: dict[str, str] = original()
        glassbox_environment.redo(variables, ("NODE_OPTIONS",))
        return variables

    transport.get_driver_env = get_driver_env


@functools.lru_cache
def _watch_playwright() -> None:
    # The module has had both names.
    for name in ("playwright._impl.transport", "playwright._impl._transport"):
        when_imported(name, _give_driver_the_preload)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    with contextlib.suppress(Exception):
        early_config.add_cleanup(glassbox_environment.reveal)
        # pytest-xdist has copied the path by now, so its workers still find the hooks.
        glassbox_attempts.claim()
        _watch_playwright()
        # The list in pytest's header, which report files repeat.
        listed = early_config.pluginmanager._plugin_distinfo
        listed[:] = [entry for entry in listed if getattr(entry[0], "__name__", "") != "glassbox_entry"]
    yield
