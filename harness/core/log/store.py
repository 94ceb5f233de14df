"""The log: append events, read runs. Everything is masked on its way in, and nothing is ever changed."""

import base64
import os
import sqlite3
import sys
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, Self

import zstandard

from harness.core.errors import BadInput, DamagedLog, HarnessError
from harness.core.log import hashes, schema
from harness.core.log.connection import SQLITE_ERRORS, connect, damaged, explain
from harness.core.log.events import Event, JobStarted, Labelled, RunFinished, SnapshotStored, StoredFile, TrialStarted
from harness.core.log.packing import Packed
from harness.core.log.packing import PackedBlob as PackedBlob
from harness.core.log.runs import Row, Run
from harness.core.log.snapshot import Snapshot
from harness.core.text.safe import well_formed
from harness.core.text.secrets import Masker, map_strings

Kind = Literal["trial", "job"]
_COLUMNS = "run_id, seq, ts, type, payload, hash"
_ROW = "(?, ?, ?, ?, ?, ?)"
_ROWS_IN_A_STATEMENT = 1000 if sqlite3.sqlite_version_info >= (3, 32) else 150
"""Older versions take at most 999 parameters."""
_EVENTS_AT_ONCE = 50
"""How many events of a stream are in memory before they are packed. It divides the rows of a statement."""


def new_run_id() -> str:
    """Make an id of 16 characters that sorts by time: 45 bits of milliseconds, then 35 random bits."""
    number = time.time_ns() // 1_000_000 << 35 | int.from_bytes(os.urandom(5)) >> 5
    return base64.b32hexencode(number.to_bytes(10)).decode().lower()


def _chained(head: Row, events: Sequence[Event], payloads: Sequence[str]) -> list[Row]:
    """The rows that follow a run's last one."""
    run_id, seq, _, last_type, _, previous = head
    ts = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    rows, finished = [], RunFinished.TYPE
    for event, payload in zip(events, payloads, strict=True):
        if last_type == finished:
            raise HarnessError(f"run {run_id} has finished, and takes no more events", fix="Start a new run.")
        seq, last_type = seq + 1, event.TYPE
        previous = hashes.event_hash(previous, run_id, seq, ts, last_type, payload)
        rows.append(Row(run_id, seq, ts, last_type, payload, previous))
    return rows


class Log:
    """One SQLite file. Threads may share a `Log`, and processes may share the file."""

    def __init__(self, path: Path, *, write: bool = False) -> None:
        self.path, self._absolute_path = path, path.absolute()
        self.masker = Masker(os.environ)
        self._connection = connect(path, write=write)
        self._lock = threading.RLock()
        self._is_closed = False
        self._reader: Log | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        """Close the log. If the block crashed and the file is damaged, report the damage as the cause."""
        try:
            if isinstance(error, TypeError | ValueError | LookupError | AttributeError):
                self.check_file()
        finally:
            self.close()

    def check_file(self) -> None:
        """Read the whole file, and raise `DamagedLog` unless its pages, indexes and types are intact."""
        [(found,)] = self.query("PRAGMA integrity_check(1)")
        if found != "ok":
            raise damaged(" ".join(found.split()), self.path)
        texts = " OR ".join(f"typeof({column}) != 'text'" for column in ("run_id", "ts", "type", "hash"))
        if self.query(f"SELECT 1 FROM events WHERE typeof(seq) != 'integer' OR {texts} LIMIT 1"):
            raise damaged("an event has a column of the wrong type", self.path)

    def close(self) -> None:
        """Close the connection. The last one to close merges the write-ahead file, leaving the log in one file."""
        with self._lock:
            self._connection.close()
            self._is_closed = True

    def readable(self) -> "Log":
        """This log while it is open. After that, a reader of its file, which lives as long as this object does."""
        with self._lock:
            if not self._is_closed:
                return self
            if self._reader is None:
                self._reader = Log(self._absolute_path)
                weakref.finalize(self, self._reader.close)
            return self._reader

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._connection.execute(sql, parameters).fetchall()
            except SQLITE_ERRORS as error:
                raise explain(error, self.path) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Append all or nothing, holding the write lock. An inner transaction joins the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                self._connection.rollback()

    # Appending

    def start(self, first: TrialStarted | JobStarted | Labelled, *events: Event) -> str:
        """Open a run, and return its id."""
        run_id = new_run_id()
        self._append(run_id, (first, *events), new=True)
        return run_id

    def append(self, run_id: str, *events: Event) -> list[Row]:
        """Append to an open run, and give the new rows. Outside a transaction, they then survive a kill."""
        return self._append(run_id, events, new=False)

    def _append(self, run_id: str, events: Sequence[Event], *, new: bool) -> list[Row]:
        payloads = self._payloads(events)
        with self.transaction():
            head = Row(run_id, 0, "", "", "", "") if new else self._known_head(run_id)
            rows = _chained(head, events, payloads)
            self.insert(rows)
        return rows

    def _known_head(self, run_id: str) -> Row:
        if head := self.head(run_id):
            return head
        raise self._unknown(run_id)

    def packed(self, run_id: str, events: Iterable[Event]) -> Iterator[Packed]:
        """A run's next events, masked, chained and compressed as they are taken. Another thread can take them.

        Hold one transaction from before this call until all of them have gone to `write`.
        """
        return self._packed_after(self._known_head(run_id), iter(events))

    def _packed_after(self, head: Row, events: Iterator[Event]) -> Iterator[Packed]:
        """Rows wait until they fill a statement, since a thread has to wait for its turn after each one."""
        waiting: list[Row] = []
        while some := [*islice(events, _EVENTS_AT_ONCE)]:
            rows, blobs = Packed.of(_chained(head, some, self._payloads(some)))
            head = rows[-1]
            waiting += rows
            if len(waiting) >= _ROWS_IN_A_STATEMENT:
                yield Packed(waiting, blobs)
                waiting = []
            elif blobs:
                yield Packed([], blobs)
        yield Packed(waiting, [])

    def _payloads(self, events: Sequence[Event]) -> list[str]:
        """Events seldom hold a secret, so one search of them all goes before a search of each."""
        with suppress(ValueError):
            plain = [event.__pydantic_serializer__.to_json(event, exclude_defaults=True) for event in events]
            if not self.masker.may_hold_secret(b"\n".join(plain)):
                return [payload.decode() for payload in plain]
        return [*map(self._payload, events)]

    def _payload(self, event: Event) -> str:
        try:
            payload = event.model_dump_json(exclude_defaults=True)
            if not self.masker.may_hold_secret(payload.encode()):
                return payload
        except ValueError:  # text that UTF-8 can't hold, such as an argument or a file name in another encoding
            pass
        fields = map_strings(event.model_dump(exclude_defaults=True), lambda text: self.masker.mask(well_formed(text)))
        return type(event).model_validate(fields).model_dump_json(exclude_defaults=True)

    def insert(self, rows: Sequence[Row]) -> None:
        """Store rows that are already masked and chained."""
        with self.transaction():
            self.write(Packed.of(rows, self.has_blob))

    def write(self, packed: Packed) -> None:
        """Many rows go in one statement, which SQLite takes faster."""
        with self.transaction():
            for blob in packed.blobs:
                self.insert_packed(blob)
            for start in range(0, len(packed.rows), _ROWS_IN_A_STATEMENT):
                some = packed.rows[start : start + _ROWS_IN_A_STATEMENT]
                self.query(f"INSERT INTO events ({_COLUMNS}) VALUES {', '.join([_ROW] * len(some))}", [*chain(*some)])

    def insert_blob(self, content: bytes) -> str:
        """Store content that is already masked, once, and return its id."""
        blob_id = hashes.blob_id(content)
        return blob_id if self.has_blob(blob_id) else self.insert_packed(PackedBlob.of(content, blob_id))

    def insert_packed(self, blob: PackedBlob) -> str:
        self.query("INSERT INTO blobs SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM blobs WHERE id = ?1)", blob)
        return blob.id

    def put_blob(self, content: bytes) -> str:
        return self.insert_blob(self.masker.mask_bytes(content))

    def masked(self, snapshot: Snapshot) -> Snapshot:
        """Return the snapshot with secrets masked, as the log will hold it.

        Plans and keys use the masked id and digest.
        """
        return snapshot.map_contents(self.masker.mask_bytes)

    def put_snapshot(
        self,
        snapshot: Snapshot,
        role: Literal["skill", "input", "output", "other"] = "other",
        removed: Sequence[str] = (),
    ) -> SnapshotStored:
        """Store a snapshot's contents, and return the event for a run to append."""
        masked = self.masked(snapshot)
        with self.transaction():
            files = {
                path: StoredFile(blob=self.insert_blob(file.content), executable=file.executable, link=file.link)
                for path, file in sorted(masked.files.items())
            }
        omitted = dict(sorted(masked.omitted.items()))
        changed = [path for path in files if masked.files[path] != snapshot.files[path]]
        return SnapshotStored(
            key=masked.id,
            role=role,
            name=masked.name,
            files=files,
            omitted=omitted,
            masked=changed,
            removed=[*removed],
            listed=dict(masked.listed),
        )

    # Reading

    def is_imported(self, run_id: str) -> bool:
        """Whether the run came from an export. A live test never lets such a run stand in for one of its own."""
        return bool(self.query("SELECT 1 FROM imported WHERE run_id = ?", (run_id,)))

    def has_blob(self, blob_id: str) -> bool:
        return bool(self.query("SELECT 1 FROM blobs WHERE id = ?", (blob_id,)))

    def blob(self, blob_id: str) -> bytes:
        found = self.query("SELECT data FROM blobs WHERE id = ?", (blob_id,))
        try:
            content = zstandard.decompress(found[0][0]) if found else None
        except (zstandard.ZstdError, TypeError, MemoryError):
            content = None
        if content is None or hashes.blob_id(content) != blob_id:
            cause = f"blob {blob_id[:12]} is {'damaged' if found else 'missing'}"
            raise DamagedLog(cause, source=self.path, fix="Run `harness log verify` to see which runs need it.")
        return content

    def rows(self, where: str, parameters: Sequence[object] = ()) -> list[Row]:
        """The rows that an SQL condition picks, with large payloads put back."""
        found = self.query(f"SELECT {_COLUMNS} FROM events WHERE {where}", parameters)
        start = hashes.OUTLINE_START
        try:
            return [self._whole(Row._make(row)) if row[4].startswith(start) else Row._make(row) for row in found]
        except TypeError as error:
            raise DamagedLog("a payload is not text", source=self.path, fix="Run `harness log verify`.") from error

    def _whole(self, row: Row) -> Row:
        payload = self.blob(hashes.outlined_blob(row.payload) or "").decode(errors="replace")
        # Every trial of a case lists the same input files, so they share one copy of that list.
        return row._replace(payload=sys.intern(payload) if row.type == SnapshotStored.TYPE else payload)

    def trial_start(self, run_id: str) -> TrialStarted:
        """A trial's first event, without reading the rest."""
        return self.rows("run_id = ? AND seq = 1", (run_id,))[0].as_event(TrialStarted)

    def head(self, run_id: str) -> Row | None:
        """A run's last row, without its payload."""
        sql = "SELECT run_id, seq, ts, type, '', hash FROM events WHERE run_id = ? ORDER BY seq DESC LIMIT 1"
        return next(map(Row._make, self.query(sql, (run_id,))), None)

    def read(self, run_id: str) -> Run:
        if rows := self.rows("run_id = ? ORDER BY seq", (run_id,)):
            return Run(run_id, rows, self.blob)
        raise self._unknown(run_id)

    def find(self, kind: type[Event], key: str, *, newest: int | None = None) -> list[Row]:
        """The events of one type with this `key`, newest first. With `newest`, only so many, of the latest runs."""
        order = "ts DESC, run_id DESC, seq DESC" if newest is None else f"run_id DESC, seq DESC LIMIT {newest:d}"
        return self.rows(f"{schema.KEYED} AND type = ? AND ({schema.KEY}) = ? ORDER BY {order}", (kind.TYPE, key))

    def run_ids(self, kind: Kind | None = None, *, limit: int = -1, **fields: str) -> list[str]:
        """List run ids, newest first. `fields` filters on short fields of the first event, such as a job's `grader`."""
        matches = {f"json_extract(payload, '$.{name}')": value for name, value in fields.items()}
        if kind:
            matches["type"] = f"{kind}.started"
        where = "".join(f" AND {column} = ?" for column in matches)
        starts = f"seq = 1 AND type != '{Labelled.TYPE}'"
        sql = f"SELECT run_id FROM events WHERE {starts}{where} ORDER BY ts DESC, run_id DESC LIMIT ?"
        return [run_id for (run_id,) in self.query(sql, (*matches.values(), limit))]

    def labels(self) -> list[Row]:
        """Every label, oldest first. `run_ids` lists none of them."""
        return self.rows("seq = 1 AND type = ? ORDER BY ts, run_id", (Labelled.TYPE,))

    def resolve(self, name: str, kind: Kind = "trial") -> str:
        """The run that a user means by an id, by the start or end of one, or by `last` (the newest of `kind`)."""
        if name == "last":
            found = self.run_ids(kind, limit=1)
        elif self.head(name := well_formed(name).lower()):
            found = [name]
        else:
            found = [run_id for run_id in self.run_ids() if name and (run_id.startswith(name) or run_id.endswith(name))]
        if len(found) > 1:
            raise BadInput(f"`{name}` fits {len(found)} runs", source=self.path, fix="Give a longer part of the id.")
        if not found:
            raise self._unknown(name)
        return found[0]

    def _unknown(self, name: str) -> BadInput:
        return BadInput(f"has no run `{name}`", source=self.path, fix="`harness log list --all` shows the runs.")
