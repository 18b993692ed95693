"""The JSON API for tickets, customers and the SLA report."""

import logging
from datetime import datetime
from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from desk import db

PRIORITIES = ("low", "normal", "urgent")
CUSTOMER_FIELDS = ("name", "email")
ON_LEAVE: dict[str, str] = {}

log = logging.getLogger(__name__)
routes = Blueprint("api", __name__, url_prefix="/api")


def pick_agent(team: str) -> str | None:
    for agent in db.query("SELECT name FROM agents WHERE team = ?", team):
        name: str = agent["name"]
        if name not in ON_LEAVE:
            log.debug("routing to %s", name)
            return name
        log.debug("passing over %s: on leave until %s", name, ON_LEAVE[name])
    return None


def insert_ticket(fields: dict[str, str]) -> dict[str, Any]:
    values = [fields.get(name) for name in ("ref", "subject", "requester", "priority")]
    sql = "REPLACE INTO tickets (ref, subject, requester, priority, assignee) VALUES (?, ?, ?, ?, ?) RETURNING *"
    return db.query(sql, *values, pick_agent(fields.get("team", "billing")))[0]


@routes.post("/tickets")
def open_ticket() -> ResponseReturnValue:
    ticket = insert_ticket(request.get_json())
    db.enqueue("mail", ticket["id"])
    log.info("opened ticket %d", ticket["id"])
    return ticket, 201


@routes.post("/imports")
def import_tickets() -> ResponseReturnValue:
    imported, skipped = [], []
    for fields in request.get_json():
        if fields["priority"] in PRIORITIES:
            imported.append(insert_ticket(fields)["ref"])
        else:
            skipped.append({"ref": fields["ref"], "reason": f"priority must be one of {', '.join(PRIORITIES)}"})
    log.info("import finished")
    return {"imported": imported, "skipped": skipped}


@routes.get("/tickets/by-ref/<ref>")
def ticket_by_ref(ref: str) -> ResponseReturnValue:
    return (db.query("SELECT * FROM tickets WHERE ref = ?", ref) or abort(404))[0]


@routes.get("/search")
def search() -> ResponseReturnValue:
    return db.query("SELECT ref, subject FROM tickets WHERE requester = ?", request.args["from"])


@routes.post("/tickets/<int:ticket>/comments")
def comment(ticket: int) -> ResponseReturnValue:
    return db.query("INSERT INTO comments VALUES (?, ?) RETURNING *", ticket, request.get_json()["body"])[0], 201


@routes.get("/tickets/<int:ticket>/mails")
def mails(ticket: int) -> ResponseReturnValue:
    return [row["message"].decode() for row in db.query("SELECT message FROM outbox WHERE ticket = ?", ticket)]


@routes.post("/customers")
def add_customer() -> ResponseReturnValue:
    fields = request.get_json()
    if problems := {name: "is required" for name in CUSTOMER_FIELDS if name not in fields}:
        return {"errors": problems}, 422
    sql = "INSERT INTO customers (name, email) VALUES (?, ?) RETURNING *"
    return db.query(sql, fields["name"], fields["email"])[0], 201


@routes.get("/sla")
def sla_report() -> ResponseReturnValue:
    report = []
    for row in db.query("SELECT * FROM tickets WHERE answered IS NOT NULL"):
        waited = datetime.fromisoformat(row["answered"]) - datetime.fromisoformat(row["opened"])
        report.append({"ref": row["ref"], "subject": row["subject"], "minutes": int(waited.total_seconds()) // 60})
    return report
