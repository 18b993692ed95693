"""For test adapters and report readers, the two worlds that can read files."""

from wit_world.imports import files
from wit_world.imports.evidence import Test

_READ_BYTES = 1 << 20


def test(name: str, outcome: str, message: str = "") -> Test:
    return Test(name, outcome, started=0, duration_ms=0, message=message, stack="", location=None, attrs=[])


def read_text(root: files.Root, path: str) -> str:
    """A whole file as text, without a byte order mark. Bytes that are not UTF-8 are replaced."""
    content = bytearray()
    while chunk := files.read(root, path, len(content), _READ_BYTES):
        content += chunk
    return content.decode(errors="replace").removeprefix("\ufeff")
