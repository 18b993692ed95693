"""Takes what the adapters added to the environment out of it again, so that tests and their children never see it."""

from __future__ import annotations

import json
import os
import sys

from glassbox_loader import FIRST_VARIABLES, FOLDER, LENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import MutableMapping
    from typing import Any

with open(os.path.join(os.path.dirname(FOLDER), "hidden-edits.json"), encoding="utf-8") as _file:
    #: In the order in which the host made them.
    _edits: list[dict[str, Any]] = json.load(_file)
if all(edit["name"] != "PYTHONPATH" for edit in _edits):
    # A shim has made this one.
    _edits.append({"name": "PYTHONPATH", "value": FOLDER, "mode": "append", "separator": ":", "before": None})

#: The variables as they were before `hide`, if they are hidden.
_hidden: dict[str, str | None] = {}


def _assign(variables: MutableMapping[str, str], name: str, value: str | None) -> None:
    if value is None:
        variables.pop(name, None)
    else:
        variables[name] = value


def _undo(variables: MutableMapping[str, str]) -> None:
    """Keeps what the command has made of each variable since."""
    for edit in reversed(_edits):
        name, value, separator = edit["name"], edit["value"], edit["separator"]
        now = variables.get(name)
        if now == value:
            _assign(variables, name, edit["before"] if edit["mode"] == "set" or edit["before"] == "" else None)
        elif now and edit["mode"] != "set":
            variables[name] = now.replace(separator + value, "", 1).replace(value + separator, "", 1)


def original() -> dict[str, str]:
    """The variables with which the process would have started without the hooks."""
    variables = dict(FIRST_VARIABLES)
    _undo(variables)
    return variables


def is_hidden() -> bool:
    return bool(_hidden)


def hide() -> None:
    if _hidden:
        return
    _hidden.update({edit["name"]: os.environ.get(edit["name"]) for edit in _edits})
    _undo(os.environ)
    sys.path[:] = [folder for folder in sys.path if os.path.normpath(folder) != os.path.normpath(FOLDER)]


def reveal() -> None:
    """For a program that has run tests in its own process, and may run more."""
    if _hidden:
        sys.path.append(FOLDER)
    while _hidden:
        _assign(os.environ, *_hidden.popitem())


def redo(variables: MutableMapping[str, str], names: tuple[str, ...]) -> None:
    """Puts our part of these variables back where it is missing."""
    for edit in (edit for edit in _edits if edit["name"] in names):
        name, value, now = edit["name"], edit["value"], variables.get(edit["name"])
        if not now:
            variables[name] = value
        elif edit["mode"] != "set" and value not in now:
            variables[name] = edit["separator"].join((now, value) if edit["mode"] == "append" else (value, now))


def lend(variables: MutableMapping[str, str]) -> None:
    """For the variables of a server that a test starts."""
    redo(variables, ("NODE_OPTIONS", "PYTHONPATH", "PYTHONUNBUFFERED"))
    variables[LENT] = "1"
