import glassbox
from glassbox.lines import Line, LineParser, timestamp

LEVELS = {"E": glassbox.ERROR, "W": glassbox.WARN}


class Plugin(glassbox.Described):
    name = "my-plugin"
    version = "0.1.0"
    description = "MY_DESCRIPTION"


@glassbox.exported
class Logs(LineParser):
    def parse(self, line: str) -> Line | None:
        """2026-03-01T12:00:00Z|E|req-7|payment failed"""
        match line.split("|", 3):
            case [time, letter, correlation, message] if timestamp(time):
                return Line(message, LEVELS.get(letter, glassbox.INFO), timestamp(time), correlation)
        return None
