"""The web process. It writes app.log (by way of stderr) and access.log, in local time and with no request ids."""

import itertools
import logging
import os
import secrets
import time

from flask import Flask, Response, request
from werkzeug.serving import make_server

from desk import api, attachments, auth, db, pages

POLICY = "default-src 'self'; connect-src 'self'"

log = logging.getLogger("desk.server")
served = itertools.count(1)
app = Flask("desk")
app.config.update(SECRET_KEY=secrets.token_hex(), SESSION_COOKIE_NAME="desk_sid", SESSION_COOKIE_SAMESITE="Lax")
for module in (auth, pages, api, attachments):
    app.register_blueprint(module.routes)


@app.after_request
def finish(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    if request.endpoint != "static":
        log.warning("rate limiter has no shared store, counting %s in memory", request.remote_addr)
    if next(served) % 7 == 0:
        log.error("could not flush usage metrics: collector is not configured")
    with open("access.log", "a") as access:
        line = f"{request.method} {request.full_path.rstrip('?')} HTTP/1.1"
        stamp = time.strftime("%d/%b/%Y %H:%M:%S")
        print(f'{request.remote_addr} - - [{stamp}] "{line}" {response.status_code} -', file=access)
    return response


if __name__ == "__main__":
    logging.basicConfig(level=logging.DEBUG, format="[%(asctime)s] %(levelname)s in %(module)s: %(message)s")
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    db.create()
    server = make_server("127.0.0.1", int(os.environ["PORT"]), app, threaded=True)
    log.info("desk ready")
    server.serve_forever()
