"""What Python starts the hooks by, and pytest finds by its entry point. Every Python must parse this, and none may fail on it.

Only this and `sitecustomize` run under the name of a file, so only they may have been measured by coverage.py.
"""

import os
import sys

try:
    _folder = os.path.dirname(__file__)
    for _collector in getattr(getattr(sys.modules.get("coverage.collector"), "Collector", None), "_collectors", ()):
        for _name in ("glassbox_entry.py", "sitecustomize.py"):
            _collector.data.pop(os.path.realpath(os.path.join(_folder, _name)), None)
    # Under sudo, the journal would become files that glassbox can neither read nor remove.
    if sys.version_info >= (3, 8) and os.stat(_folder).st_uid == os.geteuid():
        _loader = sys.modules["glassbox_loader"] = type(sys)("glassbox_loader")
        _loader.__dict__["FOLDER"] = _folder
        with open(os.path.join(_folder, "glassbox_loader.py"), "rb") as _file:
            exec(compile(_file.read(), "<glassbox_loader>", "exec"), _loader.__dict__)  # noqa: S102
        pytest_addhooks = _loader.pytest_addhooks
except Exception:  # noqa: BLE001, S110
    pass
