"""The runs to record. Each case makes one or more runs, and returns the reply to the one that is pinned."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from client import Client

REPOSITORY = Path(__file__).resolve().parents[2]
FIXTURES = REPOSITORY / "tests/fixtures"


@dataclass
class Workspace:
    """Where a case runs. Its name is the runs' sandbox id, so no case sees another's history."""

    name: str
    folder: Path
    client: Client

    def run(self, command: str, **arguments: Any) -> Any:
        where = {"cwd": str(self.folder), "sandbox_id": self.name}
        return self.client.call("run_test_and_get_summary", entry_command=command, wait_ms=0, **where, **arguments)

    def digest(self, *files: str) -> Any:
        return self.client.call("digest_logs", files=files, cwd=str(self.folder), sandbox_id=self.name)

    def write(self, file: str, text: str) -> None:
        (self.folder / file).write_text(text)

    def copy(self, fixture: str) -> None:
        shutil.copytree(FIXTURES / fixture, self.folder, dirs_exist_ok=True)


Case = Callable[[Workspace], Any]


def fault(name: str, command: str, port: int) -> Case:
    def record(at: Workspace) -> Any:
        def stack(*args: str) -> str:
            return subprocess.check_output(
                ["./stack.sh", *args, str(port)], cwd=at.folder, env=at.client.env, text=True
            )

        up = json.loads(stack("up", name).splitlines()[-1])
        try:
            return at.run(command, env=up["env"], log_files=up["log_files"], source_map_base_path=up["source_maps"])
        finally:
            stack("down")

    return record


def faults(app: str, port: int) -> dict[str, Case]:
    planted = json.loads((REPOSITORY / "examples" / app / "faults.json").read_text())
    return {f"{app}-{each['name']}": fault(each["name"], each["command"], port) for each in planted}


def digest_fixtures(folder: str, *files: str) -> Case:
    def record(at: Workspace) -> Any:
        at.copy(folder)
        return at.digest(*files)

    return record


def digest_text(file: str, text: str) -> Case:
    def record(at: Workspace) -> Any:
        at.write(file, text)
        return at.digest(file)

    return record


def run_fixture(folder: str, command: str) -> Case:
    def record(at: Workspace) -> Any:
        at.copy(folder)
        return at.run(command)

    return record


def json_log() -> str:
    """Routine requests, a warning that repeats, and one error with its stack."""
    stack = "Error: lock wait timeout\n    at reserve (/srv/stock/ledger.js:48:11)\n    at next (/srv/node_modules/router/index.js:291:5)"
    records: list[dict[str, Any]] = []
    for n in range(600):
        records.append({"level": "info", "msg": f"GET /stock/{n % 37} 200", "request_id": f"r{n}"})
        if n % 25 == 0:
            records.append({"level": "warn", "msg": f"slow query took {400 + n} ms", "request_id": f"r{n}"})
        if n == 410:
            records.append({"level": "error", "msg": "reservation failed", "request_id": f"r{n}", "stack": stack})
    return "".join(json.dumps({"time": 1_767_225_600_000 + 40 * n, **each}) + "\n" for n, each in enumerate(records))


def text_log() -> str:
    """A Java service that retries, and then fails with a chained exception."""
    lines = [f"INFO  [poller] c.e.billing.Poller - fetched batch {n}" for n in range(40)]
    lines += [f"WARN  [worker-2] c.e.billing.Gateway - retry {n} of 5 for invoice 7731" for n in range(1, 6)]
    lines.append(
        "ERROR [worker-2] c.e.billing.Invoices - cannot settle invoice 7731\n"
        "java.lang.IllegalStateException: gateway unavailable\n"
        "\tat com.example.billing.Invoices.settle(Invoices.java:88)\n"
        "\tat java.base/java.lang.Thread.run(Thread.java:1583)\n"
        "Caused by: java.net.UnknownHostException: pay.example.test\n"
        "\tat java.base/java.net.InetAddress.getAllByName(InetAddress.java:1704)\n"
        "\tat com.example.billing.Gateway.connect(Gateway.java:31)\n"
        "\t... 2 more"
    )
    return "".join(f"2026-01-01 09:00:{n:02}.120 {line}\n" for n, line in enumerate(lines))


def junit_with_repeats() -> str:
    """Two hundred failures of one cause, and one of another."""
    messages = [f"PoolError: no connection after {3000 + n} ms" for n in range(200)] + ["KeyError: 'region'"]
    cases = (f'<testcase name="order {n}"><failure message="{text}"/></testcase>' for n, text in enumerate(messages))
    return f'<testsuite name="orders">{"".join(cases)}<testcase name="health"/></testsuite>'


def green(at: Workspace) -> Any:
    at.write("sum.test.js", "require('node:test')('adds', () => console.log('WARN rounding is approximate'));\n")
    return at.run("node --test")


def timeout(at: Workspace) -> Any:
    return at.run("echo 'migrating orders'; echo 'waiting for a lock on orders'; sleep 600", timeout_ms=2000)


def long_output(at: Workspace) -> Any:
    """More records than a summary takes in, with the error far from both ends."""
    at.write(
        "build.js",
        """for (let n = 0; n < 30000; n++) {
  console.log(n % 900 ? `compiled module ${n} of 30000` : `warning: module ${n} has an unused import`);
  if (n === 14000) console.log("error: cannot resolve './currency' from src/price.js");
}
console.log('build finished with problems');
process.exitCode = 1;
""",
    )
    return at.run("node build.js")


def known_fix(at: Workspace) -> Any:
    for entry in json.loads(at.client.cli(at.folder, "kb", "list", "--json")):
        at.client.cli(at.folder, "kb", "delete", entry["id"])
    at.write("test_pool.py", 'def test_checkout():\n    raise TimeoutError("no connection left in a pool of 2")\n')
    first = at.run("pytest")
    diagnosis = ["--root-cause", "The pool is smaller than the number of workers", "--fix", "Raise POOL_SIZE to 8"]
    at.client.cli(at.folder, "kb", "add", "--run", first["run_id"], "--approve", *diagnosis)
    return at.run("pytest")


def after_green(at: Workspace) -> Any:
    """Two causes in a backend's logs, whose noise an earlier green run has shown."""
    at.copy("bank")
    at.write("worker.log", "")
    server = subprocess.Popen(["node", "server.mjs"], cwd=at.folder, env={**at.client.env, "IDS": "header"})
    try:
        while server.poll() is None and not (at.folder / "port").exists():
            time.sleep(0.05)
        at.run("jest", log_files=["app.log", "worker.log"])
        at.write("frozen", "")
        at.write("no-font", "")
        return at.run("jest", log_files=["app.log", "worker.log"])
    finally:
        server.kill()
        server.wait()


def mapped_log(at: Workspace) -> Any:
    """A backend's stack in minified code, which only the checkout's source map resolves."""
    at.copy("browser")
    at.write("app.log", "")
    serve = "try { require('./dist/cart.js') } catch (error) { console.log('ERROR', error.stack); process.exit(1) }"
    at.write("server.cjs", serve)
    return at.run("node server.cjs >>app.log", log_files=["app.log"], source_map_base_path="dist")


def project_file(at: Workspace) -> Any:
    """The checkout's glassbox.toml leaves out a filter."""
    at.copy("node-test")
    at.write("glassbox.toml", "[plugins.rank]\nenabled = false\n")
    return at.run("node --test")


def between_greens(at: Workspace) -> Any:
    """A red run whose baseline a later green run has replaced."""
    at.write("app.log", "")
    at.write("check.sh", "echo 'WARN the cache is cold' >>app.log\n! grep -s . broken >>app.log\n")
    at.run("sh check.sh", log_files=["app.log"])
    at.write("broken", "WARN the rates are out of date\n")
    red = at.run("sh check.sh", log_files=["app.log"])
    at.write("broken", "")
    at.run("sh check.sh", log_files=["app.log"])
    return red


# By the folder that they run in. The cases of one folder run one after another.
CASES: dict[str, dict[str, Case]] = {
    "faultshop": faults("faultshop", 4610),
    "faultdesk": faults("faultdesk", 4620),
    "small": {
        "digest-github": digest_fixtures("ci-logs", "github.log"),
        "digest-gitlab": digest_fixtures("ci-logs", "gitlab.log"),
        "digest-maven": digest_fixtures("ci-logs/tools", "mvn.log"),
        "digest-compilers": digest_fixtures("ci-logs/tools", "make-gcc.log", "rustc.log", "tsc.log"),
        "digest-pytest-output": digest_fixtures("ci-logs/tools", "pytest.log"),
        "digest-json-log": digest_text("stock.log", json_log()),
        "digest-text-log": digest_text("billing.log", text_log()),
        "digest-surefire": digest_fixtures("reports", "surefire.xml"),
        "digest-junit-repeats": digest_text("junit.xml", junit_with_repeats()),
        "digest-mochawesome": digest_fixtures("reports", "mochawesome.json"),
        "digest-go-test": digest_fixtures("reports", "go-test.jsonl"),
        "digest-allure": digest_fixtures("reports", "allure-results"),
        "digest-har": digest_fixtures("reports", "checkout.har"),
        "digest-unknown": digest_text("notes.txt", "Release notes\nThe basket has a new look.\n"),
        "run-green": green,
        "run-timeout": timeout,
        "run-missing-program": lambda at: at.run("./run-tests"),
        "run-long-output": long_output,
        "run-pytest": run_fixture("pytest", "pytest"),
        "run-jest": run_fixture("jest", "jest"),
        "run-vitest": run_fixture("vitest", "vitest run"),
        "run-node-test": run_fixture("node-test", "node --test"),
        "run-known-fix": known_fix,
        "run-after-green": after_green,
        "run-between-greens": between_greens,
        "run-mapped-log": mapped_log,
        "run-project-file": project_file,
    },
}
