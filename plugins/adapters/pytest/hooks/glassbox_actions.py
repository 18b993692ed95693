"""Reports what a test does through Playwright's sync API or Selenium, as `action` events. Typed text is left out."""

from __future__ import annotations

import functools
import itertools
import os
import re
import sys
from collections.abc import Callable
from json import dumps
from typing import Any

import glassbox_state as state
from glassbox_failure import is_own
from glassbox_journal import Journal, now

_PLAYWRIGHT_ACTIONS = (
    *("goto", "reload", "go_back", "click", "dblclick", "fill", "press", "press_sequentially", "check", "uncheck"),
    *("select_option", "hover", "set_input_files", "wait_for", "wait_for_selector", "wait_for_url"),
)
_SELENIUM_ACTIONS = {"clickElement": "click", "sendKeysToElement": "type", "clearElement": "clear"}
_TEXT = r'("(?:[^"\\]|\\.)*")[is]'
#: The parts of Playwright's selectors, and the calls that make them.
_CALLS = (
    (rf"internal:(label|text)={_TEXT}", r"get_by_\1(\2)"),
    (rf"internal:attr=\[(placeholder|title)={_TEXT}\]", r"get_by_\1(\2)"),
    (rf"internal:attr=\[alt={_TEXT}\]", r"get_by_alt_text(\1)"),
    (rf"internal:testid=\[[\w-]+={_TEXT}\]", r"get_by_test_id(\1)"),
    (rf"internal:role=(\w+)\[name={_TEXT}\]", r'get_by_role("\1", name=\2)'),
    (r"internal:role=(\w+)", r'get_by_role("\1")'),
    (rf"internal:has-text={_TEXT}", r"filter(has_text=\1)"),
    (r"nth=(-?\d+)", r"nth(\1)"),
)
_ids = itertools.count()


def _caller() -> str | None:
    frame: Any = sys._getframe()
    while frame is not None and not is_own(frame.f_code.co_filename):
        frame = frame.f_back
    return None if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _report(journal: Journal, owner: type, name: str, describe: Callable[..., str | None]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        text = None
        with journal.quietly():
            text = describe(*args, **kwargs)
        if text is None:
            return original(*args, **kwargs)
        started = now()
        attrs = {"attempt": state.attempt, "worker": os.getpid(), "location": _caller()}
        write = functools.partial(journal.write, "event", kind="action", id=f"a{next(_ids)}", time=started, text=text)
        write(attrs={**attrs, "unfinished": True})
        try:
            result = original(*args, **kwargs)
        except Exception:
            write(attrs={**attrs, "duration-ms": round(now() - started), "failed": True})
            raise
        write(attrs={**attrs, "duration-ms": round(now() - started)})
        return result

    setattr(owner, name, wrapper)


def _on_page(name: str, _page: object, /, *args: object, **kwargs: object) -> str:
    return f"{name} {args[0] if args else kwargs.get('url') or kwargs.get('selector') or ''}".strip()


def _as_call(part: str) -> str:
    for pattern, call in _CALLS:
        if found := re.fullmatch(pattern, part):
            return found.expand(call)
    return f"locator({dumps(part.replace('internal:', ''), ensure_ascii=False)})"


def _on_locator(name: str, locator: Any, /, *_args: object, **_kwargs: object) -> str:
    return f"{name} {'.'.join(map(_as_call, locator._impl_obj._selector.split(' >> ')))}"


def _watch_playwright(journal: Journal, api: Any) -> None:
    for owner, describe in ((api.Page, _on_page), (api.Locator, _on_locator)):
        for name in _PLAYWRIGHT_ACTIONS:
            if hasattr(owner, name):
                _report(journal, owner, name, functools.partial(describe, name))


def _watch_selenium(journal: Journal, remote: Any) -> None:
    last_found = ""

    def describe(_driver: object, driver_command: object, params: Any = None) -> str | None:
        nonlocal last_found
        if driver_command == "get":
            return f"goto {params['url']}"
        if driver_command in ("findElement", "findChildElement"):
            last_found = params["value"]
        action = _SELENIUM_ACTIONS.get(str(driver_command))
        return action and f"{action} (after finding {last_found})"

    _report(journal, remote.WebDriver, "execute", describe)


@functools.lru_cache
def watch(journal: Journal) -> None:
    journal.when_imported("playwright.sync_api", functools.partial(_watch_playwright, journal))
    journal.when_imported("selenium.webdriver.remote.webdriver", functools.partial(_watch_selenium, journal))
