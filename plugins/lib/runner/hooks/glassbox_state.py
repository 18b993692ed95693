"""What the hooks of one process tell each other."""

from __future__ import annotations

import functools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: The process that runs tests. It is not this one after a fork.
test_process: int | None = None
#: The key of the attempt that runs.
attempt: str | None = None
#: Each is called with the key of an attempt as it fails.
on_failure: list[Callable[[str], None]] = []
#: Each is called with the key of an attempt, and its test's file and name, as it begins.
on_begin: list[Callable[[str, str | None, str], None]] = []
#: Each is called with the key of an attempt as it ends.
on_end: list[Callable[[str], None]] = []
#: Each is called before this process starts another.
on_child: list[Callable[[], None]] = []
#: Weak references to the `Popen`s of the children that were running when they were last looked at.
children: list[Callable[[], Any]] = []
#: Whether this process listens on a port, and runs no tests.
is_server = False
#: The ports on which it listens, or did.
ports: set[int] = set()


def prune_children() -> bool:
    """Forgets those that have ended, and says whether any is left."""
    for child in children[:]:
        if getattr(child(), "returncode", 0) is not None:
            try:
                children.remove(child)
            except ValueError:
                # Another thread was quicker.
                pass
    return bool(children)


def hide_frame(error: Any) -> None:
    """Takes the hook that has caught an error out of its traceback, for a bare `raise`. Python does so from 3.11."""
    error.__traceback__ = error.__traceback__.tb_next


def observed(original: Any, observe: Callable[..., None]) -> Any:
    """The function, with `observe` called on its arguments first."""

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        observe(*args, **kwargs)
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return wrapper
