"""HAProxy's HTTP log has no levels, and says why a request failed in a two-letter code. This spells it out."""

import re

import glassbox
from glassbox.lines import Line, LineParser, timestamp

REQUEST = re.compile(
    r":\d+ \[(?P<day>\d\d)/(?P<month>\w{3})/(?P<year>\d{4}):(?P<clock>[\d:.]+)\] \S+ (?P<server>\S+/\S+) "
    r"(?:-?\d+/){4}\+?(?P<total>\d+) (?P<status>-1|\d{3}) \S+ \S+ \S+ (?P<cause>\S)(?P<phase>\S)\S\S "
    r'[^"]*"(?P<request>[^ "]+(?: [^ "]+)?)'
)
SERVER_LOST = re.compile(r"Server \S+ is DOWN|has no server available")
SYSLOG_HEADER = re.compile(r"^.*?haproxy\[\d+\]: ")
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES, 1)}

CAUSES = {
    "C": "the client aborted",
    "c": "the client timed out",
    "S": "the server refused or aborted",
    "s": "the server timed out",
    "P": "the proxy blocked it",
    "R": "the proxy ran out of a resource",
    "I": "the proxy had an internal error",
    "D": "the server went down",
    "K": "an administrator killed it",
}
PHASES = {
    "R": "before the request was complete",
    "Q": "in the queue",
    "C": "while connecting",
    "H": "before the response's headers",
    "D": "during the response's body",
    "L": "during the last data",
    "T": "in the tarpit",
}


class Plugin(glassbox.Described):
    name = "haproxy"
    version = "0.1.0"
    description = "Reads HAProxy's HTTP log, and spells out why each request failed"


@glassbox.exported
class Logs(LineParser):
    def sniff(self, source: glassbox.Attrs, sample: bytes) -> int:
        return 95 if any(map(REQUEST.search, sample.decode(errors="replace").split("\n", 50)[:50])) else 0

    def parse(self, line: str) -> Line | None:
        if request := REQUEST.search(line):
            return describe(request)
        level = glassbox.ERROR if SERVER_LOST.search(line) else glassbox.UNKNOWN
        return Line(SYSLOG_HEADER.sub("", line), level) if line else None


def describe(request: re.Match[str]) -> Line:
    status, cause = int(request["status"]), CAUSES.get(request["cause"])
    message = f"{request['request']} {status if status > 0 else 'unanswered'} via {request['server']}"
    if cause:
        message += f": {cause} {PHASES.get(request['phase'], '')}".rstrip()
    if status >= 500 or request["cause"] in "SsRID":
        level = glassbox.ERROR
    else:
        level = glassbox.WARN if cause or status >= 400 else glassbox.INFO
    time = timestamp(f"{request['year']}-{MONTHS.get(request['month'], 0):02}-{request['day']}T{request['clock']}")
    return Line(f"{message} ({request['total']} ms)", level, time)
