"""Words a value briefly, and runs none of the user's code.

`repr`, `isinstance`, `vars` and even `==` between types can all be overridden. So classes are compared by identity, and
values are read through the methods and descriptors of built-in types alone.
"""

from __future__ import annotations

import collections
import itertools
import re
import sys
import types
from collections.abc import Iterable
from typing import Any

#: Long enough to hold any secret whole. The host masks it, and then cuts it.
MAX_STRING_CHARS = 4000
MOST_ENTRIES = 6
MOST_DEPTH = 2
MOST_BITS = 1000
_HEAP_TYPE = 1 << 9

_mro, _name, _members, _flags = (
    type.__dict__[name].__get__ for name in ("__mro__", "__name__", "__dict__", "__flags__")
)
_PLAIN = (bool, type(None), float, complex, range, type(...), type(NotImplemented), re.Pattern)
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", collections.deque: "[]"}


def fields(value: object) -> dict[str, object]:
    """Its instance attributes, from its dictionary and its slots."""
    found: dict[str, object] = {}
    for kind in _mro(type(value)):
        if not _flags(kind) & _HEAP_TYPE and kind is not types.SimpleNamespace:
            continue
        for name, member in _members(kind).items():
            is_slot = type(member) is types.MemberDescriptorType
            try:
                if name == "__dict__" and (is_slot or type(member) is types.GetSetDescriptorType):
                    pairs = itertools.islice(dict.items(member.__get__(value)), 200)
                    found.update((key, inner) for key, inner in pairs if type(key) is str)
                elif is_slot:
                    found[name] = member.__get__(value)
            except (AttributeError, TypeError):
                continue
    return found


def _listed(words: Iterable[str], depth: int) -> str:
    most = MOST_ENTRIES if depth < MOST_DEPTH else 0
    taken = list(itertools.islice(words, most + 1))
    return ", ".join(taken[:most] + ["…"] * (len(taken) > most))


def _time(value: Any, module: Any, bases: set[int]) -> str | None:
    if id(module.timedelta) in bases:
        return f"{module.timedelta.total_seconds(value)}s"
    if id(module.datetime) not in bases:
        return str(module.date.isoformat(value)) if id(module.date) in bases else None
    # `isoformat` would ask the zone, which may be the user's.
    zone = module.datetime.tzinfo.__get__(value)
    named = "" if zone is None else f" {zone}" if type(zone) is module.timezone else f" {_name(type(zone))}"
    return f"{module.date.isoformat(value)}T{module.datetime.time(value).isoformat()}{named}"


def _describe(value: Any, depth: int) -> str:
    kind = type(value)
    bases, name = {id(base) for base in _mro(kind)}, str.__str__(_name(kind))

    def inner(other: object) -> str:
        return describe(other, depth + 1) if depth < MOST_DEPTH else ""

    if any(kind is plain for plain in _PLAIN):
        return repr(value)
    if id(type) in bases:
        return str.__str__(_name(value))
    if kind is types.FunctionType or kind is types.BuiltinFunctionType:
        return f"<function {value.__name__}>"
    if kind is types.MethodType or id(types.ModuleType) in bases:
        return f"<{name}>"
    own = fields(value)
    if "_name_" in own and "_value_" in own:
        return f"{name}.{inner(own['_name_']).strip(chr(39))}"
    for text in (str, bytes):
        if id(text) in bases:
            whole: Any = text
            start = repr(whole.__getitem__(value, slice(MAX_STRING_CHARS)))
            return f"{start}…" if whole.__len__(value) > MAX_STRING_CHARS else start
    if id(int) in bases:
        return int.__repr__(value) if int.bit_length(value) < MOST_BITS else f"<int of {int.bit_length(value)} bits>"
    if id(float) in bases:
        return float.__repr__(value)
    if id(dict) in bases:
        entries = _listed((f"{inner(key)}: {inner(item)}" for key, item in dict.items(value)), depth)
        return f"{{{entries}}}" if kind is dict else f"{name}{{{entries}}}"
    for container, brackets in _BRACKETS.items():
        if id(container) in bases:
            opening, closing = brackets[0], brackets[1]
            entries = _listed(map(inner, container.__iter__(value)), depth)
            is_literal = kind is container and kind is not collections.deque and (entries or opening != "{")
            return f"{opening}{entries}{closing}" if is_literal else f"{name}({entries})"
    if id(BaseException) in bases:
        return f"{name}({_listed(map(inner, _members(BaseException)['args'].__get__(value)), depth)})"
    if (module := sys.modules.get("_decimal")) and id(module.Decimal) in bases:
        return f"Decimal('{module.Decimal.__str__(value)}')"
    if (module := sys.modules.get("_datetime")) and (time := _time(value, module, bases)):
        return f"{name}({time})"
    entries = _listed((f"{key}={inner(item)}" for key, item in own.items() if not key.startswith("__")), depth)
    return f"{name}({entries})" if entries else f"<{name}>"


def describe(value: object, depth: int = 0) -> str:
    try:
        return _describe(value, depth)
    except Exception:  # noqa: BLE001
        return "<unreadable>"
