"""Attachment files, written to a temporary name first so that nobody reads half of one."""

import tempfile
from pathlib import Path

STORE = Path("attachments")


class StorageError(Exception):
    """The file store could not do what was asked."""


def save(content: bytes) -> Path:
    STORE.mkdir(exist_ok=True)
    try:
        with tempfile.NamedTemporaryFile(dir=STORE, delete=False) as draft:
            draft.write(content)
        return Path(draft.name).rename(f"{draft.name}.bin")
    except OSError as error:
        raise StorageError("the file store is unavailable") from error
