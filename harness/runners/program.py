"""What the agent programs share: being found, and printing JSON lines that a transcript reader turns into events."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from harness.effects import process
from harness.effects.workspace import fresh_environment, scratch
from harness.errors import BadInput
from harness.events import Event, RunFinished
from harness.runners.base import Stage, exited, lasting
from harness.text.jsonio import parse_json
from harness.transcripts.base import Reader, Record

Guard = Callable[[Record, Sequence[Event]], RunFinished | None]
"""Sees each record with its events, and returns an ending to stop the agent with."""

_VERSION_SECONDS = 30


@dataclass(frozen=True)
class Program:
    name: str
    package: str

    @property
    def path(self) -> str | None:
        found = shutil.which(self.name)
        return found and str(Path(found).absolute())

    @property
    def missing(self) -> str:
        return f"`{self.name}` is not on PATH. Install it with `npm install -g {self.package}`."

    def version(self) -> str | None:
        """None if it is absent or won't say."""
        if path := self.path:
            with suppress(OSError), scratch() as root:
                env = fresh_environment(root / "home")
                ended = process.run([path, "--version"], cwd=root, env=env, timeout_s=_VERSION_SECONDS)
                if found := re.search(rb"\d+\.\d+[\w.-]*", ended.stdout):
                    return found[0].decode()
        return None

    def stream(
        self, stage: Stage, arguments: Sequence[str], env: Mapping[str, str], reader: Reader, guard: Guard
    ) -> RunFinished:
        """Run the program to its end. Tokens that it reported are kept, whatever ended it."""
        imposed: list[RunFinished] = []
        records = 0

        def on_line(line: bytes) -> bool:
            nonlocal records
            try:
                record = parse_json(line.decode(errors="replace"))
            except BadInput:  # a warning among the records
                return False
            if not isinstance(record, dict):
                return False
            records += 1
            stage.emit(events := list(reader.feed(record)))
            ending = guard(record, events)
            imposed.extend([ending] if ending else [])
            return len(imposed) == 1 and ending is not None

        ended = stage.execute([self.path or self.name, *arguments], env, on_line)
        *rest, last = reader.finish()
        stage.emit(rest)
        read = cast(RunFinished, last)
        ending = next(iter(imposed), None) or stage.cut_short(ended) or read
        if ending is read and read.status == "interrupted":
            reason = exited(f"`{self.name}`", ended)
            # A program that never got going has a fault in its set-up, which no other trial would escape.
            ending = RunFinished(status="failed", reason=reason) if records or ended.exit_code < 0 else lasting(reason)
        return ending.model_copy(update={"usage": read.usage})
