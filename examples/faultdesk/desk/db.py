"""The SQLite database, which is also the job queue between the server and the worker."""

import sqlite3
from contextlib import closing
from typing import Any

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE agents (name TEXT PRIMARY KEY, role TEXT, team TEXT);
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, ref TEXT UNIQUE, subject TEXT, requester TEXT, priority TEXT,
                      assignee TEXT, status TEXT DEFAULT 'open', opened TEXT, answered TEXT);
CREATE TABLE comments (ticket INTEGER, body TEXT);
CREATE TABLE attachments (id INTEGER PRIMARY KEY, ticket INTEGER, path TEXT, scanned INTEGER DEFAULT 0);
CREATE TABLE jobs (id INTEGER PRIMARY KEY, queue TEXT, target INTEGER, taken INTEGER DEFAULT 0);
CREATE TABLE outbox (ticket INTEGER, message BLOB);
INSERT INTO agents VALUES ('mira', 'lead', 'billing'), ('tomas', 'agent', 'hardware');
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150)
INSERT INTO tickets (ref, subject, requester, priority, opened, answered)
SELECT 'HD-' || (1000 + i), 'Printer ' || i || ' is offline', 'user' || i || '@example.com', 'normal',
       '2025-03-03 09:00:00', datetime('2025-03-03 09:00:00', iif(i = 87, 1877, 10 + i) || ' minutes') FROM n;
"""


def connect() -> sqlite3.Connection:
    connection = sqlite3.connect("desk.db", isolation_level=None)
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA synchronous = OFF")
    return connection


def create() -> None:
    with closing(connect()) as connection:
        connection.executescript(SCHEMA)


def query(sql: str, *values: object) -> list[dict[str, Any]]:
    with closing(connect()) as connection:
        return [dict(row) for row in connection.execute(sql, values)]


def enqueue(queue: str, target: int) -> None:
    query("INSERT INTO jobs (queue, target) VALUES (?, ?)", queue, target)
