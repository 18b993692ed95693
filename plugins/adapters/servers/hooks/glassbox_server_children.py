"""In a process that starts a server: lends it the hooks that a test has hidden, and keeps output that would be dropped."""

from __future__ import annotations

import functools
import os
import sys

import glassbox_children
from glassbox_loader import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCRATCH = os.path.dirname(FOLDER)


@functools.lru_cache
def _patterns() -> dict[str, Any]:
    """Shared with the hook for Node."""
    import json
    import re

    with open(os.path.join(SCRATCH, "adapters/servers/hooks/words.json"), encoding="utf-8") as file:
        return {name: re.compile(source) for name, source in json.load(file).items()}


def _starts_server(words: list[str], variables: Any) -> bool:
    patterns, names = _patterns(), [os.path.basename(word) for word in words if "=" not in word or word[0] == "-"]
    if any(patterns["tool"].search(name) for name in names):
        return False
    has_own_port = variables.get("PORT") != os.environ.get("PORT") and "PORT" in variables
    has_own_port = has_own_port and any(map(patterns["interpreter"].search, names[:1]))
    return (
        has_own_port
        or any(map(patterns["server"].search, names))
        or bool(patterns["entry"].search(" ".join(names[1:])))
    )


@functools.lru_cache
def _spare(_words: tuple[str, ...]) -> int:
    """A file in place of no output. The host reads it if a test's request fails at that server."""
    folder = os.path.join(SCRATCH, "server-output")
    os.makedirs(folder, exist_ok=True)
    name = f"server-{os.getpid()}-{_spare.cache_info().misses}.log"
    return os.open(os.path.join(folder, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)


def watch(subprocess: Any) -> None:
    def prepare(words: list[str], options: dict[str, Any]) -> None:
        environment: Any = sys.modules.get("glassbox_environment")
        is_hidden = bool(environment and environment.is_hidden())
        dropped = [name for name in ("stdout", "stderr") if options.get(name) == subprocess.DEVNULL]
        variables = os.environ if options.get("env") is None else options["env"]
        if not (is_hidden or dropped) or not _starts_server(words, variables):
            return
        if is_hidden:
            options["env"] = dict(variables)
            environment.lend(options["env"])
        for name in dropped:
            options[name] = _spare(tuple(words))

    glassbox_children.before_start.append(prepare)
