from collections.abc import Iterator

import glassbox
from glassbox import reports
from wit_world.imports.evidence import Report, Test
from wit_world.imports.files import Root


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"
    wants = ("run-files",)


@glassbox.exported
class Reports:
    def recognize(self, name: str, head: bytes) -> int:
        return 80 if name.lower().endswith(".sum") else 0

    def read_report(self, path: str) -> Report:
        return Report([*tests(reports.read_text(Root.RUN, path))], events=[], warnings=[], attrs=[])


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
