"""Loads the adapters' hooks when they are needed, under names such as `<glassbox_pytest>` and without a `__file__`.

coverage.py takes such code for generated, and neither measures it nor writes it to its data file. This runs at the start
of every Python process, so it imports next to nothing.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: Of the hooks. The entry module sets it.
FOLDER: str = globals()["FOLDER"]
#: Tells a server that a test has lent it the hooks, which it hides again at once.
LENT = "GLASSBOX_HOOKS_LENT"
#: As the process started. A runner may move to its root, and a `conftest.py` set variables.
FIRST_FOLDER, FIRST_VARIABLES = os.getcwd(), dict(os.environ)

_sources: dict[str, bytes] = {}
_patches: dict[str, list[Callable[[Any], None]]] = {}


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None
        if name in _sources:
            spec = ModuleSpec(name, self, origin=os.path.join(FOLDER, f"{name}.py"))  # type: ignore[arg-type]
        elif name in _patches:
            others = (
                finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")
            )
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        else:
            return None
        if spec is not None and hasattr(spec.loader, "exec_module") and name in _patches:
            spec.loader = _PatchingLoader(spec.loader, _patches[name])  # type: ignore[assignment]
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        code = compile(_sources[module.__name__], f"<{module.__name__}>", "exec", dont_inherit=True)
        exec(code, module.__dict__)  # noqa: S102


class _PatchingLoader:
    def __init__(self, loader: Any, patches: list[Callable[[Any], None]]) -> None:
        self._loader, self._patches = loader, patches

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patch in self._patches:
            _quietly(patch, module)


def _quietly(work: Callable[[Any], object], argument: object) -> None:
    try:
        work(argument)
    except Exception:  # noqa: BLE001, S110
        # The program runs as it would have, and a runner's adapter says that its hook never reported.
        pass


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    """Patches a module without importing it, which would cost time and change the order of imports."""
    if name in sys.modules:
        _quietly(patch, sys.modules[name])
    else:
        _patches.setdefault(name, []).append(patch)


def hook_at(path: str) -> Callable[[Any], None]:
    """The function `MODULE.FUNCTION`, whose module is loaded only when it is called."""
    module, _, function = path.partition(".")
    return lambda imported: getattr(__import__(module), function)(imported)


def pytest_addhooks(pluginmanager: Any) -> None:
    # Ahead of the importer by which this session of pytest rewrites assertions.
    sys.meta_path[:] = [_finder, *(finder for finder in sys.meta_path if finder is not _finder)]
    for plugin in sorted(os.listdir(os.path.join(FOLDER, "plugins"))):
        _quietly(lambda name: pluginmanager.register(__import__(name)), plugin)


# All are read now, as some are imported while a test fakes the file system.
for _name in os.listdir(FOLDER):
    if _name.startswith("glassbox_") and _name.endswith(".py"):
        with open(os.path.join(FOLDER, _name), "rb") as _file:
            _sources[_name[: -len(".py")]] = _file.read()
_finder = _Finder()
sys.meta_path.insert(0, _finder)
if os.environ.pop(LENT, None):
    __import__("glassbox_environment").hide()
for _name in sorted(os.listdir(os.path.join(FOLDER, "on-import"))):
    when_imported(_name.partition("=")[0], hook_at(_name.partition("=")[2]))
