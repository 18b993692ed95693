"""Reports the lines that each attempt runs in the user's code, and for a subject the values of its calls.

`sys.settrace` serves every version. It would displace coverage.py, which a trial has turned off.
"""

from __future__ import annotations

import dis
import inspect
import sys
import threading
from types import CodeType, FrameType
from typing import Any

import glassbox_state as state
from glassbox_describe import describe, fields
from glassbox_journal import now
from glassbox_sources import journal, own_file, own_files, report_loaded, report_secrets
from glassbox_task import is_subject, task

#: A function that is called so often, or a call that runs so many lines, with nothing new is no longer followed.
MOST_DULL_CALLS = 300
MOST_DULL_LINES = 20_000
#: A failed test gets so many more calls, of all its functions together, and as many again in edited files.
SPARE_CALLS = 10_000
#: Of one attempt, for describing values.
MOST_MS = 300
MOST_FIELDS = 4
MOST_LOCALS = 12
MOST_YIELDS = 6

_RETURNS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}
_YIELDS = {dis.opmap.get(name) for name in ("YIELD_VALUE", "RESUME")}
#: Before 3.11, a frame that waits there is said to stand at the instruction before.
_YIELD_FROM = bytes([dis.opmap["YIELD_FROM"]]) if "YIELD_FROM" in dis.opmap else None
#: Through these a runner words a failed assertion, before it says that the test has failed.
_WORDING = ("/saferepr.py", "/unittest/util.py")
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)


class Function:
    """What one function has done during an attempt."""

    def __init__(self, code: CodeType, file: str) -> None:
        self.code, self.file = code, file
        #: Each is a line and the next that ran; 0 stands for the function's start and end.
        self.arcs: set[tuple[int, int]] = set()
        self.dull_calls = 0
        #: For each line, the last call that ran it.
        self.calls: dict[int, dict[str, Any]] = {}

    def last_line(self) -> int:
        codes, lines = [self.code], [self.code.co_firstlineno]
        for code in codes:
            codes += [constant for constant in code.co_consts if type(constant) is CodeType]
            lines += [line for _, line in dis.findlinestarts(code) if line]
        return max(lines)


def _arguments(frame: FrameType) -> list[tuple[str, str]]:
    """In place of `self`, those of its fields that the function names."""
    code, values = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount
    count += bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    names = [name for name in code.co_varnames[:count] if name in values and name not in ("self", "cls", ".0")]
    own = fields(values["self"]) if code.co_varnames[:1] == ("self",) and "self" in values else {}
    used = [name for name in code.co_names if name in own][:MOST_FIELDS]
    named = [(f"self.{name}", describe(own[name], int(len(used) > 2))) for name in used]
    return [(name, describe(values[name])) for name in names] + named


class Recording:
    """Of one attempt, or of what runs outside any."""

    def __init__(self, attempt: str, *, reads_values: bool) -> None:
        self.attempt, self.ms_left = attempt, MOST_MS if reads_values else 0.0
        #: By the identity of the code.
        self.functions: dict[int, Function] = {}
        self.calls = 0
        self._is_wording = False
        #: By whether the function's file is edited.
        self.spare_calls = dict.fromkeys((False, True), SPARE_CALLS if reads_values else 0)

    def enter(self, frame: FrameType, file: str) -> Any:
        code = frame.f_code
        if self._is_wording:
            return None
        if code.co_name == "__repr__" and frame.f_back and frame.f_back.f_code.co_filename.endswith(_WORDING):
            self._is_wording = True
            return self._await_return
        if not code.co_flags & inspect.CO_OPTIMIZED or not (self.attempt or file in task["editedFiles"]):
            return None
        function = self.functions.get(id(code)) or self.functions.setdefault(id(code), Function(code, file))
        function.dull_calls += 1
        if function.dull_calls > MOST_DULL_CALLS:
            is_edited = file in task["editedFiles"]
            if not self.spare_calls[is_edited]:
                return None
            self.spare_calls[is_edited] -= 1
        return self._follow(function, self._open(frame) if self.ms_left > 0 and code.co_name[0] != "<" else None)

    def _await_return(self, frame: FrameType, event: str, _value: object) -> Any:
        self._is_wording = event != "return"
        return frame.f_trace

    def _open(self, frame: FrameType) -> dict[str, Any]:
        began = now()
        self.calls += 1
        call: dict[str, Any] = {"number": self.calls, "arguments": _arguments(frame)}
        if any("'" in value for _, value in call["arguments"]):
            report_secrets(frame, 2)
        self.ms_left -= now() - began
        return call

    def _follow(self, function: Function, call: dict[str, Any] | None) -> Any:
        arcs, previous, dull_lines = function.arcs, 0, 0

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal previous, dull_lines
            if _recording is not self:
                return None
            if event == "line":
                arc = (previous, frame.f_lineno)
                previous = frame.f_lineno
                if arc not in arcs:
                    arcs.add(arc)
                    function.dull_calls = dull_lines = 0
                elif (dull_lines := dull_lines + 1) > MOST_DULL_LINES:
                    frame.f_trace_lines = False
                if call:
                    function.calls[previous] = call
            elif event == "return" and frame.f_trace_lines:
                arcs.add((previous, 0))
            if call and event != "line":
                _note(call, frame, event, value)
            return frame.f_trace

        return follow

    def report(self) -> None:
        functions = list(self.functions.values())
        spans = {function: (function.code.co_firstlineno, function.last_line()) for function in functions}
        described = []
        for function in functions:
            code, (first, last) = function.code, spans[function]
            around = (
                other
                for other in (functions if code.co_name[0] == "<" else ())
                if other.file == function.file
                and other.code.co_name[0] != "<"
                and spans[other][0] <= first <= spans[other][1]
            )
            unit = max(around, key=spans.__getitem__, default=function)
            about = {
                "handle": f"{function.file}:{first}:{last}:{code.co_name}",
                "file": function.file,
                "name": getattr(unit.code, "co_qualname", unit.code.co_name).replace(".<locals>", ""),
                "first": spans[unit][0],
                "last": spans[unit][1],
            }
            described.append({**about, "sites": [arc for arc in list(function.arcs) if arc[0] and arc[1] is not None]})
            lines: dict[int, list[int]] = {}
            calls = {call["number"]: call for call in list(function.calls.values())}
            for line, call in list(function.calls.items()):
                lines.setdefault(call["number"], []).append(line)
            for number in sorted(calls):
                journal.write(
                    "call", attempt=self.attempt, function=about, lines=lines[number], **_finished(calls[number])
                )
        journal.write("coverage", attempt=self.attempt, functions=described)


def _note(call: dict[str, Any], frame: FrameType, event: str, value: Any) -> None:
    """`return` also stands for a yield, an await and the end of a call that raised."""
    code = frame.f_code
    if event == "exception":
        if not any(value[0] is kind for kind in _CONTROL_FLOW):
            # pytest's rewritten assertions keep their parts in variables such as `@py_assert1`.
            names = [name for name in frame.f_locals if name.isidentifier() and name not in ("self", "cls")]
            pairs = [(name, describe(frame.f_locals[name])) for name in names[: len(call["arguments"]) + MOST_LOCALS]]
            call["error"] = {
                "raised": describe(value[1]),
                "locals": [pair for pair in pairs if pair not in call["arguments"]],
            }
    elif code.co_code[frame.f_lasti] in _RETURNS:
        call["returned"] = describe(value)
    elif (
        code.co_code[frame.f_lasti] not in _YIELDS
        and code.co_code[frame.f_lasti + 2 : frame.f_lasti + 3] != _YIELD_FROM
    ):
        call["has_raised"] = True
    elif code.co_flags & inspect.CO_GENERATOR and len(call.setdefault("yields", [])) <= MOST_YIELDS:
        call["yields"].append(describe(value, 1) if len(call["yields"]) < MOST_YIELDS else "…")


def _finished(call: dict[str, Any]) -> dict[str, Any]:
    if call.get("has_raised"):
        return {"arguments": call["arguments"], **call.get("error", {})}
    yields = call.get("yields")
    return {
        "arguments": call["arguments"],
        "returned": f"yields {', '.join(yields)}" if yields else call.get("returned"),
    }


_outside = Recording("", reads_values=False)
_recording: Recording | None = None
_has_been_subject: set[tuple[str | None, str]] = set()


def _trace(frame: FrameType, _event: str, _value: object) -> Any:
    name = frame.f_code.co_filename
    file = own_files[name] if name in own_files else own_file(name)
    if not file or not _recording:
        return None
    try:
        # A generator goes on with the tracer that it had.
        return frame.f_trace or _recording.enter(frame, file)
    except Exception:  # noqa: BLE001
        return None


def _record(recording: Recording | None) -> None:
    global _recording
    _recording = recording
    sys.settrace(_trace if recording else None)


def _begin(attempt: str, file: str | None, name: str) -> None:
    _record(None)
    if _outside.functions:
        _outside.report()
        _outside.functions = {}
    _record(Recording(attempt, reads_values=is_subject(file, name) and (file, name) not in _has_been_subject))
    _has_been_subject.add((file, name))


def _end(attempt: str) -> None:
    """Also as it fails: wording the failure and tearing down have not caused it."""
    recording = _recording
    if recording and recording.attempt == attempt:
        _record(None)
        with journal.quietly():
            recording.report()
            if recording.calls and task["editedFiles"]:
                report_loaded()
        _record(_outside if task["editedFiles"] else None)


def watch(_attempts: object) -> None:
    if not task["coverage"]:
        return
    state.on_begin.append(_begin)
    state.on_failure.append(_end)
    state.on_end.append(_end)
    threading.settrace(_trace)
    _record(_outside if task["editedFiles"] else None)
