"""Keeps the trials that a job has read, up to a bound, so that a job of thousands of runs fits in memory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from harness.core.grading.trial import Trial
from harness.core.log.runs import Row, Run
from harness.core.text import limits

_MOST_CHARACTERS = 16 * limits.MB
"""The size of the payloads that are kept. Their parsed forms take a few times as much."""
_OVERHEAD = 8000
"""What even the smallest trial takes, in the same unit."""
_LEAST_SHARE = 0.1
"""With fewer kept than this share of the others, keeping saves little time, and the grade needs the memory."""


class _RowsOnDemand(Sequence[Row]):
    """The rows of a trial that is no longer kept. Most callers ask only how it ended, which its last row says."""

    def __init__(self, last: Row, read: Callable[[], Sequence[Row]]) -> None:
        self._last, self._read = last, read

    @cached_property
    def _all(self) -> Sequence[Row]:
        return self._read()

    def __len__(self) -> int:
        return self._last.seq

    def __iter__(self) -> Iterator[Row]:
        return iter(self._all)

    def __getitem__(self, index: Any) -> Any:
        return self._last if index == -1 else self._all[index]


class TrialCache:
    """Reads a finished trial by its id. Threads may share it."""

    def __init__(self, read: Callable[[str], Run], blob: Callable[[str], bytes]) -> None:
        self._read, self._blob = read, blob
        self._kept: dict[str, Trial] = {}
        self._last_rows: dict[str, Row] = {}
        self._characters = 0
        self._lock = threading.Lock()

    def __call__(self, run_id: str) -> Trial:
        with self._lock:
            if kept := self._kept.get(run_id):
                return kept
            if last := self._last_rows.get(run_id):
                return Trial(Run(run_id, _RowsOnDemand(last, lambda: self._read(run_id).rows), self._blob))
            trial = Trial(self._read(run_id))
            self._characters += _OVERHEAD + sum(len(row.payload) for row in trial.run.rows)
            if self._characters <= _MOST_CHARACTERS:
                self._kept[run_id] = trial
            else:
                self._last_rows[run_id] = trial.run.rows[-1]
                if len(self._kept) < _LEAST_SHARE * len(self._last_rows):
                    self._last_rows |= {kept.id: kept.run.rows[-1] for kept in self._kept.values()}
                    self._kept.clear()
            return trial
