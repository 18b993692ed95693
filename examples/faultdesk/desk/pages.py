"""The pages that agents see."""

import logging
from datetime import date

from flask import Blueprint, abort, redirect, render_template, session
from flask.typing import ResponseReturnValue

from desk import db

REPORT_ROLES = ["lead", "admin"]
ARTICLES = [{"title": "Resetting a printer", "reviewed": date(2025, 2, 11)}]

log = logging.getLogger(__name__)
routes = Blueprint("pages", __name__)


@routes.get("/inbox")
def inbox() -> str:
    return render_template("inbox.html", tickets=db.query("SELECT * FROM tickets ORDER BY id LIMIT 25"))


@routes.get("/tickets/<int:ticket>")
def ticket_page(ticket: int) -> str:
    rows = db.query("SELECT * FROM tickets WHERE id = ?", ticket) or abort(404)
    return render_template("ticket.html", ticket=rows[0])


@routes.get("/articles")
def articles() -> str:
    return render_template("articles.html", articles=ARTICLES)


@routes.get("/reports")
def reports() -> ResponseReturnValue:
    role = session["agent"]["role"]
    if role not in REPORT_ROLES:
        log.info("role %r is not one of %s, asking for another sign-in", role, REPORT_ROLES)
        return redirect("/login?next=/reports")
    return render_template("reports.html", count=len(db.query("SELECT id FROM tickets")))
