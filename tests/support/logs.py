"""Looking at a log, and changing it, the way another program would."""

import sqlite3
from contextlib import closing

import zstandard

DB = "out/harness.db"
SRE = ("run", "--task", "sre_alert_investigation", "--runner", "replay", "--replay")


def sql(statement, *parameters, db=DB):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def events(db=DB):
    return sql("SELECT * FROM events ORDER BY run_id, seq", db=db)


def drop_guards(db=DB):
    for (name,) in sql("SELECT name FROM sqlite_master WHERE type = 'trigger'", db=db):
        sql(f"DROP TRIGGER {name}", db=db)


def everything_stored(db=DB):
    """Every payload and blob, uncompressed."""
    payloads = [payload.encode() for (payload,) in sql("SELECT payload FROM events", db=db)]
    return b"\n".join([*payloads, *(zstandard.decompress(data) for (data,) in sql("SELECT data FROM blobs", db=db))])
