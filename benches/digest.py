#!/usr/bin/env python3
"""Measures `glassbox digest` beside Drain3: speed and disk use on a large log, and peak memory at two sizes.

    cargo build --release && pip install drain3
    benches/digest.py                   # a generated log as text and as JSON lines, and one of random words
    benches/digest.py --repeat app.log  # a log of yours, repeated to size

GLASSBOX names the binary. Its time is the whole process's, from reading the file to printing the
summary. Drain3 has its default configuration and is timed on a prefix that is in memory already.
"""

import argparse
import importlib.util
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

MB = 1_000_000
# Generated once and repeated; far more than any compressor's window or processor's cache holds.
GENERATED_BYTES = 16 * MB
DRAIN_BYTES = 5 * MB
VOCABULARY_WORDS = 20_000

# Weight, level, logger and message.
TEMPLATES = [
    (300, "INFO", "http", "{method} /api/{thing}s/{id} {status} {small}ms {large} bytes from {ip}"),
    (120, "DEBUG", "db", "SELECT id, total, state FROM {thing}s WHERE owner = {id} LIMIT 50 took {small}ms"),
    (100, "DEBUG", "cache", "hit key={thing}:{id} age={small}s size={large}"),
    (60, "INFO", "queue", "job {hex} of kind {thing}.sync finished in {large}ms after {small} tries"),
    (50, "INFO", "auth", "user {user} signed in from {ip}, token expires in {large}s"),
    (40, "INFO", "storage", "wrote /var/data/{thing}s/{id}/{hex}.bin to https://blobs.test/{thing}s"),
    (30, "INFO", "mail", "sent the {thing} receipt to {user}@example.test (café edition)"),
    (20, "WARN", "db", "slow query on {thing}s: {large}ms, pool {small}/100 in use"),
    (10, "WARN", "http", "upstream {ip}:8443 answered 503, retrying in {small}ms"),
    (5, "DEBUG", "http", "GET https://partner.test/v2/{thing}s?api_key={hex}&page={small}"),
    (3, "DEBUG", "http", "request headers: authorization: Bearer {hex}{hex}"),
    (2, "ERROR", "jobs", "could not settle {thing} {id}: connection reset by {ip}"),
]
STACK = "java.net.SocketException: Connection reset\n" + "\n".join(
    f"\tat test.shop.layer{depth}.Handler.handle(Handler.java:{40 + 7 * depth})" for depth in range(12)
)


@dataclass
class Entry:
    time: str
    level: str
    logger: str
    request: str
    message: str


def entries() -> Iterator[Entry]:
    chance = random.Random(1)
    weights = [weight for weight, *_ in TEMPLATES]
    now = datetime(2026, 1, 2, tzinfo=UTC)
    while True:
        _, level, logger, template = chance.choices(TEMPLATES, weights)[0]
        now += timedelta(milliseconds=chance.randrange(20))
        message = template.format(
            method=chance.choice(["GET", "GET", "POST", "PUT"]),
            status=chance.choice([200, 200, 200, 201, 304]),
            thing=chance.choice(["order", "cart", "invoice", "product", "review", "shipment"]),
            user=chance.choice(["ada", "grace", "alan", "edsger"]) + str(chance.randrange(999)),
            ip=f"10.{chance.randrange(4)}.{chance.randrange(256)}.{chance.randrange(256)}",
            id=chance.randrange(10**6),
            hex=f"{chance.getrandbits(64):016x}",
            small=chance.randrange(100),
            large=chance.randrange(10**4),
        )
        stamp = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        yield Entry(stamp, level, logger, f"{chance.getrandbits(48):012x}", message)


def dissimilar_entries() -> Iterator[Entry]:
    """No two messages resemble each other, so a parser can reuse nothing that it learned of one."""
    chance = random.Random(2)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(VOCABULARY_WORDS)]
    for entry in entries():
        yield replace(entry, message=" ".join(chance.choices(words, k=chance.randint(6, 14))))


def as_text(entry: Entry) -> str:
    line = f"{entry.time} {entry.level:5} [{entry.logger}] request_id={entry.request} {entry.message}"
    return f"{line}\n{STACK}" if entry.level == "ERROR" else line


def as_json(entry: Entry) -> str:
    fields = {"time": entry.time, "level": entry.level.lower(), "logger": entry.logger, "request_id": entry.request}
    fields |= {"msg": entry.message} | ({"stack": STACK} if entry.level == "ERROR" else {})
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False)


def as_bare_text(entry: Entry) -> str:
    return f"{entry.time} {entry.level} {entry.message}"


GENERATED = {
    "text.log": map(as_text, entries()),
    "json.log": map(as_json, entries()),
    "dissimilar.log": map(as_bare_text, dissimilar_entries()),
}


def generate(path: Path, records: Iterator[str]) -> Path:
    with path.open("wb") as file:
        for record in records:
            file.write(f"{record}\n".encode())
            if file.tell() >= GENERATED_BYTES:
                break
    return path


def repeat(source: Path, target: Path, size: int) -> Path:
    with source.open("rb") as original, target.open("wb") as file:
        while file.tell() < size:
            if piece := original.read(min(MB, size - file.tell())):
                file.write(piece)
            else:
                original.seek(0)
    return target


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    stored_bytes: int


def digest(binary: str, log: Path) -> Measurement:
    with tempfile.TemporaryDirectory() as base:
        started = time.perf_counter()
        environment = os.environ | {"GLASSBOX_BASE_DIR": base}
        process = subprocess.Popen([binary, "digest", "--json", log], env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        stored = sum(file.stat().st_size for file in Path(base).rglob("*") if file.is_file())
    if status != 0:
        sys.exit(f"{binary} digest failed on {log}")
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, stored)


def drain_rate(log: Path) -> float:
    miner = importlib.import_module("drain3").TemplateMiner(
        config=importlib.import_module("drain3.template_miner_config").TemplateMinerConfig()
    )
    with log.open("rb") as file:
        prefix = file.read(DRAIN_BYTES)
    lines = prefix.decode(errors="replace").splitlines()
    started = time.perf_counter()
    for line in lines:
        miner.add_log_message(line)
    return len(prefix) / MB / (time.perf_counter() - started)


def compare(binary: str, source: Path, folder: Path, megabytes: int, rounds: int) -> str:
    log = repeat(source, folder / "measured.log", megabytes * MB // 10)
    small_peak = max(digest(binary, log).peak_mib for _ in range(rounds))
    repeat(source, log, megabytes * MB)
    runs = [digest(binary, log) for _ in range(rounds)]
    best, peak = min(runs, key=lambda run: run.seconds), max(run.peak_mib for run in runs)
    rate, drain = megabytes / best.seconds, max(drain_rate(log) for _ in range(rounds))
    return (
        f"| {source.name} | {rate:.0f} | {drain:.1f} | {rate / drain:.1f} | {best.cpu_seconds:.2f} "
        f"| {best.stored_bytes / MB:.0f} | {small_peak:.0f} | {peak:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeat", type=Path, nargs="+", default=[], metavar="FILE", help="logs to repeat")
    parser.add_argument("--megabytes", type=int, default=200, help="the larger size; the smaller is a tenth")
    parser.add_argument("--rounds", type=int, default=3, help="the best time and the worst memory count")
    options = parser.parse_args()
    binary = os.environ.get("GLASSBOX", str(Path(__file__).parent.parent / "target/release/glassbox"))
    if importlib.util.find_spec("drain3") is None:
        parser.error("Drain3 is not installed; run: pip install drain3")
    for source in options.repeat:
        if not source.is_file() or source.stat().st_size == 0:
            parser.error(f"{source} is missing or empty")

    sizes = " | ".join(f"peak MiB at {size} MB" for size in (options.megabytes // 10, options.megabytes))
    print(f"| Log | glassbox MB/s | Drain3 MB/s | Ratio | CPU s | MB on disk | {sizes} |\n{'|---' * 8}|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generated = (generate(folder / file, records) for file, records in GENERATED.items())
        for source in options.repeat or generated:
            print(compare(binary, source, folder, options.megabytes, options.rounds), flush=True)


if __name__ == "__main__":
    main()
