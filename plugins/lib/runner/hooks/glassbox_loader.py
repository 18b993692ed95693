"""Loads the adapters' pytest plugins, under names such as `<glassbox_pytest>` and without a `__file__`.

coverage.py takes such code for generated, and neither measures it nor writes it to its data file.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: Of the hooks. The entry module sets it.
FOLDER: str = globals()["FOLDER"]


class _Importer:
    def __init__(self) -> None:
        """Reads all now, as some are imported while a test fakes the file system."""
        self._sources = {}
        for name in os.listdir(FOLDER):
            if name.endswith(".py"):
                with open(os.path.join(FOLDER, name), "rb") as file:
                    self._sources[name[: -len(".py")]] = file.read()

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        return ModuleSpec(name, self, origin=os.path.join(FOLDER, f"{name}.py"))  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = compile(self._sources[module.__name__], f"<{module.__name__}>", "exec", dont_inherit=True)
        exec(code, module.__dict__)  # noqa: S102


_importer = _Importer()
_is_another_user = os.stat(FOLDER).st_uid != os.geteuid()
_plugins = ["glassbox_environment", *sorted(os.listdir(os.path.join(FOLDER, "plugins")))]


def pytest_addhooks(pluginmanager: Any) -> None:
    # Under sudo, the journal would become files that glassbox can neither read nor remove.
    if _is_another_user:
        return
    # Ahead of the importer by which this session of pytest rewrites assertions.
    sys.meta_path[:] = [_importer, *(finder for finder in sys.meta_path if finder is not _importer)]
    for name in _plugins:
        # The adapter says that its hook never reported.
        with contextlib.suppress(Exception):
            pluginmanager.register(importlib.import_module(name))
