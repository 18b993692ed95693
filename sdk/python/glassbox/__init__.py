"""What every plugin needs. `wit_world` holds the bindings that componentize-py generates from the WIT."""

import functools
import inspect
import json
import traceback
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.exports.plugin import Manifest
from wit_world.imports import host
from wit_world.imports.types import Error

Attrs = list[tuple[str, str]]
_Class = TypeVar("_Class", bound=type)

UNKNOWN, TRACE, DEBUG, INFO, WARN, ERROR, FATAL = 0, 1, 5, 9, 13, 17, 21


def exported(cls: _Class) -> _Class:
    """Makes a class's methods tell the host what they raised. Without it, the host sees a bare trap."""
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if not name.startswith("_") and not isinstance(inspect.getattr_static(cls, name), staticmethod):
            setattr(cls, name, _reporting(method))
    return cls


def _reporting(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return method(*args, **keywords)
        except Err:
            raise
        except Exception as error:
            frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
            host.log(FATAL, f"{error!r} at {frame.f_code.co_filename.rpartition('/')[2]}:{line}")
            raise

    return call


class Described:
    """The base of the class `Plugin`, whose attributes are the manifest."""

    name: str
    version: str
    description: str
    wants: Sequence[str] = ()
    config_schema = ""
    attrs: Sequence[tuple[str, str]] = ()
    settings: dict[str, Any]
    """The user's, once they passed `config_schema`. Read them as `Plugin.settings`."""

    def describe(self) -> Manifest:
        return Manifest(self.name, self.version, self.description, [*self.wants], self.config_schema, [*self.attrs])

    def configure(self, config_json: str) -> None:
        type(self).settings = json.loads(config_json)


def failure(kind: str, message: str) -> Exception:
    """Raise this from a function that returns a `result`."""
    return Err(Error(kind, message))


def attr(attrs: Attrs, key: str) -> str | None:
    """The first value of a key."""
    return next((value for name, value in attrs if name == key), None)


def stable_hash(text: str) -> int:
    """FNV-1a, 64 bits."""
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = ((value ^ byte) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
    return value
