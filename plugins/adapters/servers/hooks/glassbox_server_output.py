"""Within a server: records what it prints from the moment it listens, wherever that goes."""

from __future__ import annotations

import os
import sys

import glassbox_state as state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Marks a process whose parent records its pipes.
RECORDED = "GLASSBOX_OUTPUT_RECORDED"
#: Programs that run tests without a hook, or listen for their own ends.
TOOLS = {"pytest", "py.test", "behave", "robot", "locust", "trial", "tox", "nox", "debugpy", "ipykernel_launcher.py"}


def _name() -> str:
    folder, script = os.path.split(sys.argv[0])
    return os.path.basename(folder) if script == "__main__.py" else script if script[:1] not in ("", "-") else "python"


def _runs_tests() -> bool:
    if state.test_process is not None:
        # A fixture may serve from a fork of the test's process.
        return state.test_process == os.getpid()
    return _name() in TOOLS or _name().startswith("test_") or _name().endswith("_test.py")


def _is_taken(descriptor: int) -> bool:
    import stat

    return RECORDED in os.environ and stat.S_ISSOCK(os.fstat(descriptor).st_mode)


def _record(journal: Any, stream: Any, descriptor: int) -> None:
    from glassbox_journal import now

    write, name = stream.write, _name() if state.test_process is None else "server"

    def write_and_record(text: str) -> Any:
        written = write(text)
        journal.write("output", name=name, stream=f"{os.getpid()}.{descriptor}", time=now(), text=text)
        return written

    stream.write = write_and_record


def serve(_module: object = None, port: int | None = None) -> None:
    """A worker of uvicorn is handed its socket, and is known by a module that only it imports."""
    if _runs_tests() or (state.is_server and port is None):
        return
    from glassbox_journal import Journal

    journal = Journal("servers", is_rolling=True)
    journal.write("port", port=port)
    if not state.is_server:
        state.is_server = True
        for descriptor, stream in enumerate((sys.stdout, sys.stderr), 1):
            if not _is_taken(descriptor):
                _record(journal, stream, descriptor)


def serve_if_reloaded(_module: object) -> None:
    """Flask's reloader hands its socket to the process that serves."""
    if "WERKZEUG_SERVER_FD" in os.environ:
        serve()


def watch_sockets(socket: Any) -> None:
    def note(listener: Any) -> None:
        try:
            if listener.family in (socket.AF_INET, socket.AF_INET6) and listener.type == socket.SOCK_STREAM:
                port = listener.getsockname()[1]
                if port not in state.ports:
                    state.ports.add(port)
                    serve(port=port)
        except Exception:  # noqa: BLE001, S110
            # The server runs without the record.
            pass

    def wrap(name: str) -> None:
        def wrapper(self: Any, *args: Any) -> None:
            __tracebackhide__ = True
            try:
                getattr(super(own, self), name)(*args)
            except BaseException as error:
                state.hide_frame(error)
                raise
            # uvloop binds here and listens in C. A port of 0 is often bound only to find a free one.
            if name == "listen" or (isinstance(args[0], tuple) and args[0][1] and "uvloop" in sys.modules):
                note(self)

        wrapper.__name__ = name
        setattr(own, name, wrapper)

    own = socket.socket
    wrap("bind")
    wrap("listen")
