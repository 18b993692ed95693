"""Tells the user's own files from libraries, and in a copy of another revision makes imports find that copy."""

from __future__ import annotations

import atexit
import contextlib
import os
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, SimpleNamespace
from typing import Any

from glassbox_journal import Journal
from glassbox_task import task

_LIBRARY = re.compile(r".*/(?:site|dist)-packages/(.*)|.*/lib(?:64)?/python3.*|.*/node_modules/.*")
#: Where a project keeps what is installed from it.
_PACKAGE_FOLDERS = ("", "src", "lib")

journal = Journal("tracer")
# Tests fake the file system by replacing module attributes. They do not look in here.
_real = SimpleNamespace(open=open, realpath=os.path.realpath)
_roots = tuple(f"{root}/" for root in (task["root"], task["copyOf"]) if root)
#: By the name under which Python knows a file: its path in the project, or nothing.
own_files: dict[str, str | None] = {}
#: The files whose globals the host knows.
_reported: set[str] = set()


def read(path: str) -> bytes | None:
    with contextlib.suppress(OSError, ValueError), _real.open(path, "rb") as file:
        return bytes(file.read())
    return None


def _locate(name: str) -> str | None:
    installed = _LIBRARY.fullmatch(name)
    if installed and installed[1]:
        # tox installs the project. A file that is the same in both places counts as the project's.
        paths = (os.path.join(task["root"], folder, installed[1]) for folder in _PACKAGE_FOLDERS)
        contents = {path: content for path in paths if (content := read(path))}
        same = next((path for path, content in contents.items() if content == read(name)), None)
        # The host must learn of one that has run in place of another revision's.
        return same or (name if contents and task["copyOf"] else None)
    path = "" if installed or name.startswith("<") else _real.realpath(name)
    return path if path.startswith(_roots) and path.endswith(".py") and not _LIBRARY.fullmatch(path) else None


def own_file(name: str) -> str | None:
    if name not in own_files:
        own_files[name] = None
        with contextlib.suppress(Exception):
            own_files[name] = _locate(name)
    return own_files[name]


def report_loaded() -> None:
    # Any attribute of a lazy module would load it.
    namespaces = (
        object.__getattribute__(module, "__dict__")
        for module in list(sys.modules.values())
        if type(module) is type(sys)
    )
    for name in [namespace.get("__file__") for namespace in namespaces]:
        if type(name) is str and (file := own_file(name)):
            journal.write("loaded", file=file)


def report_secrets(frame: FrameType | None, most_frames: int) -> None:
    """A caller may know a value by a name that gives it away, so the host is told of the strings on the stack."""
    variables: list[tuple[str, object]] = []
    while frame and most_frames:
        if file := own_file(frame.f_code.co_filename):
            variables += [*frame.f_locals.items(), *(() if file in _reported else frame.f_globals.items())]
            _reported.add(file)
            most_frames -= 1
        frame = frame.f_back
    with journal.quietly():
        __import__("glassbox_variables").report([pair for pair in variables if type(pair[1]) is str])


def _moved(path: str) -> str:
    """Its place in the copy, if it is the user's own."""
    is_own = f"{path}/".startswith(_roots[1]) and not _LIBRARY.fullmatch(f"{path}/")
    return task["root"] + path[len(task["copyOf"]) :] if is_own else path


class _CopyFinder:
    """An editable install may come as a finder of its own, which knows the path of the user's checkout."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        finders = [finder for finder in sys.meta_path if "editable" in f"{finder!r}".lower()]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if not spec or not spec.origin or _moved(spec.origin) == spec.origin:
            return None
        folder = os.path.dirname(_moved(spec.origin))
        return PathFinder.find_spec(
            name, [folder if spec.submodule_search_locations is None else os.path.dirname(folder)]
        )


def _lend(words: list[str], options: dict[str, Any]) -> None:
    """A probed line, or code of the wrong revision, may be in a program that a test starts."""
    import glassbox_children
    import glassbox_environment

    if glassbox_environment.is_hidden() and glassbox_children.RUNNERS.isdisjoint(map(os.path.basename, words)):
        options["env"] = dict(os.environ if options.get("env") is None else options["env"])
        glassbox_environment.lend(options["env"])


def watch(_sys: object) -> None:
    # Also in a server, and from before the runner's own modules.
    sys.dont_write_bytecode = True
    if task["probe"] or task["copyOf"]:
        __import__("glassbox_children").before_start.append(_lend)
    if task["copyOf"]:
        sys.path[:] = map(_moved, sys.path)
        sys.meta_path.insert(0, _CopyFinder())
        atexit.register(report_loaded)
