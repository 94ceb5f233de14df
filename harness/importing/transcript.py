"""One transcript into the log: whole or not at all, and once however often it is imported."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from harness.agents.prices import Bill, Prices
from harness.agents.transcript_formats import formats, recognise
from harness.core.errors import BadInput
from harness.core.log.events import Event, ModelCalled, RunFinished, SourceRead, SourceStored, TrialStarted
from harness.core.log.packing import PackedBlob
from harness.core.log.store import Log
from harness.core.system.ahead import Ahead
from harness.core.text.jsonio import digest
from harness.transcripts.base import Format, Record
from harness.transcripts.fields import mapping, text
from harness.transcripts.sources import SourceFile, SourceFiles

RUNNER = "import"
_LEAD = 4
"""How many batches of events, and how many pieces of the source, may wait to be written."""
_EARLIER_IMPORTS = 8
"""How many earlier imports to compare a file with. Thousands of runs can start with one and the same record."""
_CUT_OFF = {"status": "interrupted", "reason": "the file's last line is cut off", "fault": None}


class UnknownFormat(BadInput):
    """A file that can be read, but is not a transcript."""


def known_formats() -> str:
    known = "".join(f"\n  {one.name}: {one.description}" for one in formats())
    known += "\n  log-export: what `harness log export` writes, for `harness log import` only"
    return f"The formats are:{known}\nA replay of {{op, body}} lines goes to `harness run --replay`."


@dataclass(frozen=True)
class Transcript:
    file: SourceFile
    format: Format
    session: str
    """The session's identity, which stays the same while its file grows."""
    parts: list[SourceFile]
    session_id: str | None = None
    """The agent's own name for the session, which is the same in each format that it writes."""
    harbor_task: str | None = None
    """The task's name, for a run in a Harbor job."""

    @property
    def files(self) -> list[SourceFile]:
        return [self.file, *self.parts]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def find_transcript(path: Path, sources: SourceFiles | None = None) -> Transcript:
    """Tell a file's format, and find the other files of its run."""
    file = (sources or SourceFiles()).file(path)
    try:
        found = recognise(file)
    except BadInput as error:
        raise BadInput(error.cause, source=path, line=error.line, fix=f"{error.fix} {known_formats()}") from error
    if found is None:
        raise UnknownFormat("is not in a known transcript format", source=path, fix=known_formats())
    its_format, record = found
    session = digest([its_format.name, its_format.identity(record)])
    parts = cast(list[SourceFile], [*its_format.parts(file)])
    return Transcript(file, its_format, session, parts, _session_id(record))


def _session_id(record: Record) -> str | None:
    ids = [record.get(name) for name in ("session_id", "sessionId", "thread_id")]
    return next(filter(None, map(text, [*ids, mapping(record.get("payload")).get("id")])), None)


def import_transcript(log: Log, path: Path) -> str:
    """The trial for a transcript: a new one, unless the log has it."""
    return store_transcript(log, find_transcript(path))[0]


def store_transcript(log: Log, transcript: Transcript) -> tuple[str, bool]:
    """A transcript's run, and whether it is new."""
    file, digests = transcript.file, [file.digest() for file in transcript.files]
    key = digest([RUNNER, transcript.format.name, transcript.format.version, digests])
    setup = {
        "path": str(file.real),
        "format": transcript.format.name,
        "bytes": file.size,
        "sha256": digests[0],
        "all_bytes": transcript.size,
    }
    with log.transaction():
        if known := log.find(TrialStarted, key):
            return known[0].run_id, False
        earlier = next(
            (run_id for run_id, started in imports_of(log, transcript.session) if _grew(transcript, started)), None
        )
        run_id = log.start(TrialStarted(runner=RUNNER, name=file.name, key=key, setup=setup, supersedes=earlier))
        try:
            _append_all(log, run_id, transcript)
        except BadInput as error:
            error.source = error.source or str(file.path)
            raise
    return run_id, True


def imports_of(log: Log, session: str) -> Iterator[tuple[str, TrialStarted]]:
    """The latest runs that were imported from one session, newest first."""
    for read in log.find(SourceRead, session, newest=_EARLIER_IMPORTS):
        yield read.run_id, log.trial_start(read.run_id)


def _grew(transcript: Transcript, earlier: TrialStarted) -> bool:
    """Whether the transcript continues an earlier one: by appended lines, or as a document rewritten in place."""
    match earlier.setup:
        case {"path": path, "bytes": int(size), "sha256": sha256, "all_bytes": int(total)} if total <= transcript.size:
            rewritten = path == str(transcript.file.real) and transcript.format.rewritten
            return rewritten or transcript.file.digest(size) == sha256
    return False


def _append_all(log: Log, run_id: str, transcript: Transcript) -> None:
    """One thread packs the events and another the source's own bytes, while this one only writes to the log."""
    reader, stored = _EventReader(transcript), list[SourceStored]()

    def store(pieces: Iterable[tuple[str, PackedBlob]]) -> None:
        stored.extend(SourceStored(path=path, blob=log.insert_packed(blob)) for path, blob in pieces)

    packed = log.packed(run_id, reader.events())
    with Ahead(packed, _LEAD) as batches, Ahead(_packed_source(log, transcript), _LEAD) as pieces:
        for batch in batches:
            log.write(batch)
            store(pieces.ready())
        store(pieces)
    log.append(run_id, *stored, *reader.closing())


def _packed_source(log: Log, transcript: Transcript) -> Iterator[tuple[str, PackedBlob]]:
    for file in transcript.files:
        path = os.path.relpath(file.real, transcript.file.real.parent)
        yield from ((path, PackedBlob.of(log.masker.mask_bytes(chunk))) for chunk in file.chunks())


class _EventReader:
    """Reads a transcript's events, and holds back the two that close a run."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._read = SourceRead(format=transcript.format.name)
        self._finished: RunFinished | None = None
        self._bill = Bill(Prices())

    def events(self) -> Iterator[Event]:
        for event in self._transcript.format.read(self._transcript.file):
            if type(event) is SourceRead:
                self._read = event
            elif type(event) is RunFinished:
                self._finished = event
            else:
                if type(event) is ModelCalled:
                    self._bill.add(event)
                yield event

    def closing(self) -> tuple[SourceRead, RunFinished]:
        transcript, read, finished = self._transcript, self._read, self._finished
        if finished is None:
            raise BadInput(f"the reader of `{read.format}` did not say how the run ended", fix="Update its package.")
        unreadable = {
            f"unreadable, from line {file.unreadable[0]} of {file.name}": len(file.unreadable)
            for file in transcript.files
            if file.unreadable
        }
        if finished.cost_usd is None:
            cost = self._bill.cost()
            finished = finished.model_copy(update={"cost_usd": cost.usd, "prices": cost.prices})
        if transcript.file.cut_off:
            finished = finished.model_copy(update=_CUT_OFF)
        return read.model_copy(update={"key": transcript.session, "skipped": read.skipped | unreadable}), finished
