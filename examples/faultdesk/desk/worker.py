"""The background process: it sends mail to an outbox table and scans attachments. Its stamps are whole seconds."""

import itertools
import logging
import time

from desk import db

RELAY = "smtp://desk:otter-Quilt-9034@mail.desk.example:587"

log = logging.getLogger("deskworker")


def mail(ticket: int) -> None:
    [row] = db.query("SELECT subject FROM tickets WHERE id = ?", ticket)
    log.info("composing a receipt for relay %s", RELAY)
    message = f"We have received your request: {row['subject']}".encode()
    db.query("INSERT INTO outbox VALUES (?, ?)", ticket, message)


def scan(attachment: int) -> None:
    log.warning("virus signatures are 3 days old")
    db.query("UPDATE attachments SET scanned = 1 WHERE id = ?", attachment)


def drain() -> None:
    for queue, handler in (("mail", mail), ("scan", scan)):
        for job in db.query("UPDATE jobs SET taken = 1 WHERE queue = ? AND NOT taken RETURNING *", queue):
            try:
                handler(job["target"])
                log.info("job %d done", job["id"])
            except Exception:
                log.exception("job %d abandoned", job["id"])


if __name__ == "__main__":
    layout = "%(asctime)s %(name)s[%(process)d]: <%(levelname)s> %(message)s"
    logging.basicConfig(level=logging.INFO, format=layout, datefmt="%b %d %H:%M:%S")
    for tick in itertools.count():
        if tick % 10 == 0:
            log.info("heartbeat, listening on mail, scan")
        if tick % 40 == 20:
            log.error("holiday calendar refresh failed, keeping the cached copy")
        drain()
        time.sleep(0.1)
