"""A client of `glassbox mcp`, with only what the recorder needs."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Client:
    def __init__(self, binary: Path, env: dict[str, str]) -> None:
        self.binary, self.env = binary, env
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([binary, "mcp"], cwd=binary.parent, env=env, stdin=pipe, stdout=pipe, text=True)
        self.requests = 0
        client = {"name": "recorder", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        assert self.server.stdout
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(f"{tool}: {text}")
        return json.loads(text)

    def cli(self, cwd: Path, *args: str) -> str:
        """Runs a command on the same base directory, for what MCP does not offer."""
        return subprocess.check_output([self.binary, *args], cwd=cwd, env=self.env, text=True)

    def close(self) -> None:
        self.server.communicate()
