"""Python imports this as `sitecustomize` when it starts, so every version must parse it.

It starts the hooks, and then makes way for the module of that name that Python would have found.
"""

import os
import sys

__import__("glassbox_entry")


def _make_way(modules, path, folder):  # type: ignore[no-untyped-def]
    """Python 2 clears this module's variables once it is out of `modules`, so they come as arguments."""
    places = [place for place, entry in enumerate(path) if entry == folder]
    path[:] = [entry for entry in path if entry != folder]
    del modules["sitecustomize"]
    try:
        # Where there is none, Python takes this import's error for that of its own.
        __import__("sitecustomize")
    finally:
        for place in places:
            path.insert(place, folder)


_make_way(sys.modules, sys.path, os.path.dirname(__file__))  # type: ignore[no-untyped-call]
