from collections.abc import Iterator

import glassbox
from glassbox import reports
from wit_world.exports.adapter import Command, Launch, Run
from wit_world.imports.evidence import Report, Test
from wit_world.imports.files import Root


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"
    wants = ("run-files",)


@glassbox.exported
class Adapter:
    def detect(self, command: Command) -> int:
        return 80 if "make check" in command.line else 0

    def prepare(self, run: Run) -> Launch:
        """Called only with the grant "launch", to set variables and write hooks."""
        return Launch(env=[], files=[], collect=[], attrs=[])

    def parse(self, run: Run, exit_code: int | None) -> Report:
        return Report([*tests(reports.read_text(Root.RUN, "stdout"))], events=[], warnings=[], attrs=[])


def tests(text: str) -> Iterator[Test]:
    """FAIL: tests/refund.sh"""
    for line in text.splitlines():
        match line.split(": ", 1):
            case ["PASS" | "XFAIL", name]:
                yield reports.test(name, "passed")
            case ["SKIP" | "UNSUPPORTED", name]:
                yield reports.test(name, "skipped")
            case ["FAIL" | "XPASS", name]:
                yield reports.test(name, "failed", message=line)
