"""plant.py FAULT DIR: copies the healthy app to DIR and plants one fault in the copy.

A fault is a list of (file, healthy text, faulty text); its name never reaches the running app.
"""

import shutil
import sys
from pathlib import Path

EDITS: dict[str, list[tuple[str, str, str]]] = {
    "none": [],
    "chained-exception": [("storage.py", "dir=STORE,", 'dir=STORE / "incoming",')],
    "worker-failure": [("worker.py", ".encode()", '.encode("ascii")')],
    "debug-only": [("api.py", "str] = {}", 'str] = {"tomas": "2099-01-04"}')],
    "redirect-loop": [("pages.py", '["lead", "admin"]', '["supervisor", "admin"]')],
    "cookie-rejected": [("server.py", 'SAMESITE="Lax"', 'SAMESITE="None"')],
    "csp-block": [("server.py", "connect-src 'self'", "connect-src https://api.desk.example")],
    "one-wrong-row": [("api.py", "int(waited.total_seconds())", "waited.seconds")],
    "orphan-queue": [("attachments.py", 'SCAN_QUEUE = "scan"', 'SCAN_QUEUE = "antivirus"')],
    "fixture-error": [("api.py", '("name", "email")', '("name", "email", "time_zone")')],
    "many-failures": [("api.py", "WHERE requester =", "WHERE requester_email =")],
    "two-causes": [
        ("pages.py", '"reviewed": date', '"reviewed_on": date'),
        ("templates/inbox.html", "data-subject=", "data-title="),
    ],
    "earlier-request": [("api.py", '"normal", "urgent")', '"normal", "critical")')],
}


def plant(fault: str, target: Path) -> None:
    if fault not in EDITS:
        sys.exit(f'unknown fault "{fault}"; choose from: {", ".join(EDITS)}')
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree("desk", target / "desk", ignore=shutil.ignore_patterns("__pycache__"))
    for name, healthy, faulty in EDITS[fault]:
        file = target / "desk" / name
        text = file.read_text()
        if text.count(healthy) != 1:
            sys.exit(f"{name} must contain exactly one {healthy}")
        file.write_text(text.replace(healthy, faulty))


if __name__ == "__main__":
    plant(sys.argv[1], Path(sys.argv[2]))
