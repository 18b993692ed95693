"""Uploads and downloads. A file is served only after the worker has scanned it."""

import logging
import time
from pathlib import Path

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from desk import db, storage

SCAN_QUEUE = "scan"

log = logging.getLogger(__name__)
routes = Blueprint("attachments", __name__, url_prefix="/api")


@routes.post("/tickets/<int:ticket>/attachments")
def upload(ticket: int) -> ResponseReturnValue:
    try:
        path = storage.save(request.files["file"].read())
    except storage.StorageError as error:
        raise RuntimeError(f"could not attach a file to ticket {ticket}") from error
    [row] = db.query("INSERT INTO attachments (ticket, path) VALUES (?, ?) RETURNING id", ticket, str(path))
    db.enqueue(SCAN_QUEUE, row["id"])
    return row, 201


@routes.get("/attachments/<int:attachment>")
def download(attachment: int) -> bytes:
    rows = db.query("SELECT path FROM attachments WHERE id = ?", attachment) or abort(404)
    log.info("holding attachment %d until its job on queue %r is done", attachment, SCAN_QUEUE)
    while not db.query("SELECT 1 FROM attachments WHERE id = ? AND scanned", attachment):
        time.sleep(0.1)
    return Path(rows[0]["path"]).read_bytes()
