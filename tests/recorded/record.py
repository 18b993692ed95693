#!/usr/bin/env python3
"""record.py GLASSBOX [NAME…]: records the runs of cases.py with this binary, into base.zip.

With names, which may hold wildcards, it replaces only those runs. Node, Python and Chromium must be in /usr/bin.
Afterwards: UPDATE_EXPECT=1 cargo test --test e2e recorded
"""

import getpass
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from fnmatch import fnmatch
from pathlib import Path

from cases import CASES, REPOSITORY, Workspace
from client import Client

ARCHIVE = Path(__file__).with_name("base.zip")
# Runs store the paths that they saw, so these must be neutral.
ROOT = Path("/tmp/recorded")
BASE, BINARY = ROOT / "base", ROOT / "glassbox"
ENV = {
    "PATH": f"{ROOT}/small/node_modules/.bin:/usr/bin:/bin",
    "HOME": f"{ROOT}/home",
    "LANG": "C.UTF-8",
    "GLASSBOX_BASE_DIR": str(BASE),
    "GLASSBOX_CACHE_DIR": os.environ.get("GLASSBOX_CACHE_DIR", f"{ROOT}/cache"),
}


@contextmanager
def checkouts() -> Iterator[None]:
    """ROOT exists only while recording, as the test needs it gone. Its installed packages are kept under another name."""
    kept = Path(f"/tmp/recorded-packages-{getpass.getuser()}")
    ROOT.mkdir(mode=0o700)
    if kept.exists():
        kept.rename(ROOT)
    try:
        yield
    finally:
        ROOT.rename(kept)


def install() -> None:
    env = {**os.environ, "PATH": "/usr/bin:/bin"}
    not_sources = shutil.ignore_patterns("node_modules", ".venv", ".run")
    for app in ["faultshop", "faultdesk"]:
        shutil.copytree(REPOSITORY / "examples" / app, ROOT / app, ignore=not_sources, dirs_exist_ok=True)
        if not (ROOT / app / "node_modules").exists():
            subprocess.run(["./setup.sh"], cwd=ROOT / app, env=env, check=True)
    small = ROOT / "small"
    if not (small / "node_modules").exists():
        versions = json.loads((REPOSITORY / "tests/package.json").read_text())["devDependencies"]
        runners = [f"{name}@{versions[name]}" for name in ["jest", "vitest"]]
        small.mkdir(exist_ok=True)
        subprocess.run(["npm", "install", "--prefix", small, "--ignore-scripts", *runners], env=env, check=True)
        (small / "node_modules/.bin/pytest").symlink_to(ROOT / "faultdesk/.venv/bin/pytest")
    (ROOT / "home").mkdir(exist_ok=True)


def unpack_without(names: list[str]) -> dict[str, str]:
    """Restores the earlier recording less these cases, whose old runs would count as history. Returns its run ids."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(BASE)
    with closing(sqlite3.connect(BASE / "glassbox.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA foreign_keys = ON")
        for workspace in names:
            for (run,) in database.execute("DELETE FROM runs WHERE workspace = ? RETURNING id", [workspace]).fetchall():
                shutil.rmtree(BASE / "runs" / run, ignore_errors=True)
            database.execute("DELETE FROM baselines WHERE workspace = ?", [workspace])
    return dict(json.loads((BASE / "runs.json").read_text()))


def record(group: str, names: list[str]) -> dict[str, str]:
    """Records those of the names that are in this group, and returns their run ids."""
    ids = {}
    with closing(Client(BINARY, ENV)) as client:
        for name in filter(CASES[group].__contains__, names):
            folder = ROOT / group
            if group == "small":
                folder /= name
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
            reply = CASES[group][name](Workspace(name, folder, client))
            ids[name] = reply["run_id"]
            print(name, reply["summary"]["status"], reply["summary"].get("tests", ""), flush=True)
    return ids


def private_texts() -> list[str]:
    return [str(REPOSITORY), f"{Path.home()}/", ENV["GLASSBOX_CACHE_DIR"]]


def check_logs(ids: dict[str, str]) -> None:
    """Logs are stored compressed, so glassbox has to search them."""
    with closing(Client(BINARY, ENV)) as client:
        for name, run in ids.items():
            for text in private_texts():
                found = client.call("query_telemetry", run_id=run, query={"type": "search", "text": text})
                assert not found["matches"], f"{name} holds {text}: {found}"


def pack(ids: dict[str, str]) -> None:
    (BASE / "runs.json").write_text(json.dumps(ids, indent=1, sort_keys=True))
    with closing(sqlite3.connect(BASE / "glassbox.sqlite", isolation_level=None)) as database:
        database.execute("VACUUM")
    # No summary reads a screenshot.
    files = sorted(path for path in BASE.rglob("*") if path.is_file() and not path.name.startswith("screenshot"))
    for file in files:
        stored = file.read_bytes()
        for text in private_texts():
            assert text.encode() not in stored, f"{file} holds {text}"
    with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for file in files:
            archive.write(file, file.relative_to(BASE))


def main(binary: str, patterns: list[str]) -> None:
    known = [name for cases in CASES.values() for name in cases]
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in known):
            sys.exit(f"no case is named {pattern}; choose from: {', '.join(known)}")
    names = [name for name in known if any(fnmatch(name, pattern) for pattern in patterns or ["*"])]
    with checkouts():
        install()
        shutil.copy(binary, BINARY)
        shutil.rmtree(BASE, ignore_errors=True)
        earlier = unpack_without(names) if patterns and ARCHIVE.exists() else {}
        with ThreadPoolExecutor() as pool:
            groups = pool.map(lambda group: record(group, names), CASES)
            ids = {name: run for group in groups for name, run in group.items()}
        check_logs(ids)
        pack(earlier | ids)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
