"""Evaluates a probe's expressions each time that its statement is about to run, in a test or in a server."""

from __future__ import annotations

import ast
import sys
import threading
from types import FrameType
from typing import Any

import glassbox_state as state
from glassbox_describe import describe
from glassbox_journal import now
from glassbox_sources import journal, own_file, own_files, read, report_secrets
from glassbox_task import task

MOST_HITS = 500
MOST_FRAMES = 8
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _statement(source: bytes, line: int) -> tuple[range, range]:
    """The lines of the statement at a line, or else of the next, and those from which going back to it is no new hit.

    Of a compound statement only the head counts, and a definition stands for its body.
    """
    spans = []
    for node in ast.walk(ast.parse(source)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if (
            isinstance(node, ast.stmt)
            and not is_docstring
            and not isinstance(node, (*_DEFINITIONS, ast.Global, ast.Nonlocal))
        ):
            end, body = (node.end_lineno or node.lineno) + 1, getattr(node, "body", getattr(node, "cases", None))
            first_inner = body and getattr(body[0], "lineno", node.lineno + 1)
            head = range(node.lineno, max(first_inner, node.lineno + 1) if first_inner else end)
            # Python comes back to a `with` to leave it.
            spans.append((head, range(node.lineno, end) if isinstance(node, (ast.With, ast.AsyncWith)) else head))
    return min(
        (span for span in spans if span[0].stop > line), key=lambda span: span[0].stop, default=(range(0), range(0))
    )


def _evaluate(expression: str, frame: FrameType) -> str:
    try:
        # One dictionary, so that a comprehension sees the locals and `:=` changes none.
        return describe(eval(expression.strip(), {**frame.f_globals, **frame.f_locals}))
    except BaseException as error:  # noqa: BLE001
        return f"<{type(error).__name__}: {error}>"


class Probe:
    def __init__(self, file: str, line: int, expressions: list[str]) -> None:
        self._file, self._line, self._expressions = file, line, expressions
        self._lines: tuple[range, range] | None = None
        self._hits = 0

    def start(self, *_args: object) -> None:
        """Also as each test begins: loading must not use up its hits."""
        self._hits = 0
        threading.settrace(self._trace)
        sys.settrace(self._trace)

    def _trace(self, frame: FrameType, _event: str, _value: object) -> Any:
        name = frame.f_code.co_filename
        if (own_files[name] if name in own_files else own_file(name)) != self._file or self._hits >= MOST_HITS:
            return None
        if self._lines is None:
            self._lines = range(0), range(0)
            with journal.quietly():
                self._lines = _statement(read(self._file) or b"", self._line)
            journal.write("probed", line=self._lines[0].start)
        # A comprehension runs its line once for each of its items.
        if frame.f_code.co_name.startswith("<") and frame.f_code.co_name not in ("<module>", "<lambda>"):
            return None
        return frame.f_trace or self._follow(*self._lines)

    def _follow(self, head: range, inside: range) -> Any:
        previous = 0

        def follow(frame: FrameType, event: str, _value: object) -> Any:
            nonlocal previous
            if event == "line":
                if frame.f_lineno in head and previous not in inside and self._hits < MOST_HITS:
                    self._hit(frame)
                previous = frame.f_lineno
            return frame.f_trace

        return follow

    def _hit(self, frame: FrameType) -> None:
        self._hits += 1
        report_secrets(frame, MOST_FRAMES)
        journal.write("hit", time=now(), values=[_evaluate(expression, frame) for expression in self._expressions])
        if self._hits == MOST_HITS:
            journal.write("cut")


def watch(_sys: object) -> None:
    if task["probe"] and task["probe"]["file"].endswith(".py"):
        probe = Probe(**task["probe"])
        state.on_begin.append(probe.start)
        probe.start()
