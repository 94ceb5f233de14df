"""What the judges that ask through an agent's own program share: starting it, and the ways it can fail to answer."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from harness.agents.logins import Login
from harness.agents.prices import Prices
from harness.agents.programs import record_in
from harness.core.engine.judge import Reply
from harness.core.grading.requests import Question
from harness.core.log.events import Event, RunFinished
from harness.core.system import process
from harness.judges.options import PARALLEL, time_allowed
from harness.transcripts.base import Reader
from harness.transcripts.fields import UNFINISHED


@dataclass
class ProgramJudge(ABC):
    command: ClassVar[str]
    """What messages call the program."""
    reader: ClassVar[type[Reader]]
    """The reader of the program's output."""

    model: str
    prices: Prices
    program: str
    login: Login
    name: str
    parallel: int = PARALLEL
    _cancelled: threading.Event = field(default_factory=threading.Event)

    def cancel(self) -> None:
        self._cancelled.set()

    def answer(self, question: Question[Any], seconds: float | None) -> Reply:
        seconds = time_allowed(seconds)
        try:
            ended = self._run(question, seconds)
        except OSError as error:
            return Reply(error=f"`{self.command}` can't be started: {error.strerror}", permanent=True)
        if ended.stopped in ("timeout", "cancelled"):
            return Reply(error=f"`{self.command}` gave no answer within {seconds:.0f} s")
        reader = self.reader()
        fed = [event for record in records_in(ended.stdout) for event in reader.feed(record)]
        *events, finished = *fed, *reader.finish()
        assert isinstance(finished, RunFinished)
        if finished == UNFINISHED:
            cause = f"`{self.command}` ended with exit code {ended.exit_code} and no answer."
            return Reply(error=f"{cause} {ended.complaint}".strip())
        cost_usd = self._cost(events, finished, ended.stdout)
        return Reply(finished.final_output, finished.reason, finished.fault == "lasting", finished.usage, cost_usd)

    @abstractmethod
    def _run(self, question: Question[Any], seconds: float) -> process.Ended: ...

    @abstractmethod
    def _cost(self, events: Sequence[Event], finished: RunFinished, output: bytes) -> float | None: ...


def records_in(output: bytes) -> Iterator[dict[str, Any]]:
    return filter(None, map(record_in, output.split(b"\n")))
