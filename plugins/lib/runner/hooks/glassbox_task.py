"""What a trial asks of the hooks. In any other run there is no task."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from glassbox_loader import FOLDER

Test = TypeVar("Test")

SCRATCH = os.path.dirname(FOLDER)

task: dict[str, Any] = {}
if os.path.exists(os.path.join(SCRATCH, "task.json")):
    with open(os.path.join(SCRATCH, "task.json"), encoding="utf-8") as _file:
        task = json.load(_file)

_tests = task.get("tests", [])
_places = {(test["file"], test["name"]): place for place, test in enumerate(_tests)}
#: Those of the chosen tests, in their order. None if all tests are to run.
files: list[str] = list(dict.fromkeys(test["file"] for test in _tests))


def is_subject(file: str | None, name: str) -> bool:
    return (file, name) in _places and bool(_tests[_places[file, name]]["subject"])


def choose(
    tests: Iterable[Test], name_of: Callable[[Test], tuple[str | None, str]], again: Callable[[Test], Test]
) -> list[Test]:
    """The chosen tests in the order in which they are to run. `again` makes one ready to run a second time.

    A subject that runs first is known to fail alone, but it also runs all that is done once only, such as filling a
    cache. Its second run, after the others, shows which lines are its own.
    """
    if not _tests:
        return list(tests)
    chosen = sorted((test for test in tests if name_of(test) in _places), key=lambda test: _places[name_of(test)])
    if not task["subjectsFirst"] or len(chosen) < 2:
        return chosen
    chosen.sort(key=lambda test: not is_subject(*name_of(test)))
    return [*chosen, again(chosen[0])]
