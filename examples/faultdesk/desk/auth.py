"""Cookie sessions for agents, and an API key for integrations. The careless logging is deliberate."""

import logging

from flask import Blueprint, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from desk import db

PASSWORD = "marmot-Lantern-5528"
API_KEY = "dk9f27c1e04ab85d63f7a2c90e41b6d8"

log = logging.getLogger(__name__)
routes = Blueprint("auth", __name__)


@routes.before_app_request
def require_agent() -> ResponseReturnValue | None:
    if request.endpoint in (None, "static", "auth.login") or "agent" in session:
        return None
    if not request.path.startswith("/api/"):
        return redirect(f"/login?next={request.path}")
    key = request.headers.get("X-Api-Key")
    log.debug("integration call with api_key=%s", key)
    return None if key == API_KEY else abort(401)


@routes.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method == "POST":
        log.debug("sign-in form: %s", request.form.to_dict())
        agents = db.query("SELECT * FROM agents WHERE name = ?", request.form["name"])
        if not agents or request.form["password"] != PASSWORD:
            log.warning("sign-in refused for %s", request.form["name"])
            return render_template("login.html", refused=True), 401
        session["agent"] = agents[0]
        log.info("%s signed in", agents[0]["name"])
    if "agent" in session:
        return redirect("/reports" if request.args.get("next") == "/reports" else "/inbox")
    return render_template("login.html")
