""".venv/bin/python fuzz.py GLASSBOX [SCHEMATHESIS OPTION]...: runs schemathesis against a service of its own.

Start it with `unshare --map-root-user --net`, in an empty folder: generated callbacks and remotes must lead nowhere.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

import requests
import schemathesis

URL = "http://127.0.0.1:8787"
CONFIG = Path("base/config.json")
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


def good_config():
    repo = {"name": "shop", "workdir": "../shop", "permissions": {"bash": {"allow": ["^echo"]}}}
    return json.dumps({"version": 1, "repos": [repo], "server": {"authToken": "fuzz"}})


@schemathesis.hook
def before_call(_context, case, **_options):
    """Undoes what the call before did to the config, and leads every other call to things that exist."""
    CONFIG.write_text(good_config())
    known = json.loads(os.environ["KNOWN"])
    if len(repr([case.path_parameters, case.query, case.body])) % 2:
        return
    for name in case.path_parameters or {}:
        subject = next((part for part in case.path.split("/") if part in known), None)
        case.path_parameters[name] = known.get(name) or known.get(subject) or case.path_parameters[name]
    if isinstance(case.body, dict) and isinstance(case.body.get("repo"), str):
        case.body["repo"] = "shop"


def seed():
    api = requests.Session()
    api.headers["authorization"] = "Bearer fuzz"
    api.trust_env = False

    def post(path, **body):
        return api.post(URL + path, json=body).json()

    return {
        "sessions": post("/debug", repo="shop", question="Why?", log="ERROR pool exhausted")["id"],
        "kb": post("/api/kb", repo="shop", problem="The pool is exhausted")["entry"]["id"],
        "sync": post("/api/sync")["jobId"],
        "runs": "latest",
        "repos": "shop",
        "provider": "openai",
    }


def main():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], __doc__
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    for folder in ["base", "shop"]:
        Path(folder).mkdir()
    CONFIG.write_text(good_config())
    env = {name: value for name, value in os.environ.items() if not name.upper().endswith(("_PROXY", "_API_KEY"))}
    serve = [sys.argv[1], "serve", "--base-dir", "base", "--host", "127.0.0.1", "--port", "8787"]
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE) as service:
        try:
            service.stdout.readline()
            env |= {"KNOWN": json.dumps(seed()), "SCHEMATHESIS_HOOKS": __file__}
            options = sys.argv[2:] or ["--phases", "fuzzing", "--max-examples", "8", "--seed", "1"]
            program = os.path.join(os.path.dirname(sys.executable), "schemathesis")
            run = [program, "run", f"{URL}/openapi.json", "--header", "authorization: Bearer fuzz"]
            run += ["--checks", ",".join(CHECKS), "--suppress-health-check", "all", "--request-timeout", "120"]
            return subprocess.run(run + options, env=env, check=False).returncode
        finally:
            service.kill()


if __name__ == "__main__":
    sys.exit(main())
