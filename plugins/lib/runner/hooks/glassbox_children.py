"""Gives the hooks back to a runner that tox, nox or a script starts with variables of its own choice."""

from __future__ import annotations

import functools
import os
from _weakref import ref

import glassbox_state as state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

RUNNERS = {"pytest", "py.test", "unittest", "manage.py", "django-admin", "django", "runtests.py", "nose2"}
#: They hand variables to another file system.
ELSEWHERE = {"docker", "docker-compose", "podman", "nerdctl", "kubectl", "ssh", "chroot", "unshare", "bwrap", "sudo"}

#: Each gets a child's words and the keyword arguments of its `Popen`, which it may change.
before_start: list[Callable[[list[str], dict[str, Any]], None]] = []


def _words(args: Any) -> list[str]:
    """Nothing for an iterator, which can be read only once."""
    words = [os.fsdecode(word) for word in args] if isinstance(args, (list, tuple)) else os.fsdecode(args).split()
    return words[2].split() if words[0].endswith("sh") and words[1:2] == ["-c"] else words


def _give_back(words: list[str], options: dict[str, Any]) -> None:
    if options.get("env") is None or state.test_process or RUNNERS.isdisjoint(map(os.path.basename, words)):
        return
    import glassbox_environment

    if not glassbox_environment.is_hidden():
        ours = {name: value for name, value in os.environ.items() if name in ("GLASSBOX_RECORDER", "GLASSBOX_TRACE_ID")}
        options["env"] = {**ours, **options["env"]}
        glassbox_environment.redo(options["env"], ("PYTHONPATH",))


def watch(subprocess: Any) -> None:
    start = subprocess.Popen.__init__

    def __init__(self: Any, *args: Any, **options: Any) -> None:
        __tracebackhide__ = True
        try:
            for listener in state.on_child:
                listener()
            words = _words(args[0] if args else options["args"])
            for prepare in before_start if ELSEWHERE.isdisjoint(map(os.path.basename, words)) else ():
                prepare(words, options)
        except Exception:  # noqa: BLE001, S110
            # Python has its own errors for bad arguments.
            pass
        try:
            start(self, *args, **options)
        except BaseException as error:
            state.hide_frame(error)
            raise
        state.prune_children()
        state.children.append(ref(self))

    before_start.append(_give_back)
    subprocess.Popen.__init__ = functools.wraps(start)(__init__)
