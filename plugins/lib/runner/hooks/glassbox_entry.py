"""What pytest finds by its entry point. pytest dies of a plugin that it cannot import, so every Python must parse this.

It is the only hook that runs under the name of a file, and so the only one that coverage.py may have begun to measure.
"""

import os
import sys

try:
    for _collector in getattr(getattr(sys.modules.get("coverage.collector"), "Collector", None), "_collectors", ()):
        _collector.data.pop(os.path.realpath(__file__), None)
    with open(os.path.join(os.path.dirname(__file__), "glassbox_loader.py"), "rb") as _file:
        _loader = {"__name__": "glassbox_loader", "FOLDER": os.path.dirname(__file__)}
        exec(compile(_file.read(), "<glassbox_loader>", "exec"), _loader)  # noqa: S102
    pytest_addhooks = _loader["pytest_addhooks"]
except Exception:  # noqa: BLE001, S110
    pass
