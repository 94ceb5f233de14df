"""What a person can label: each expectation that a job put to its judge about one run."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from harness.cases.grading.judged import SentenceVerdicts
from harness.core.grading.evidence import Evidence
from harness.core.grading.places import scopes
from harness.core.grading.quoting import quoted_texts
from harness.core.grading.requests import Question
from harness.core.log.events import Labelled
from harness.core.text.jsonio import digest

_ORDER_SEED = 1


class LabelKey(NamedTuple):
    """What a label is about. It holds for every job that asks the same of that run, whoever the judge is."""

    trial: str
    part: str
    expectation: str

    @classmethod
    def of(cls, label: Labelled) -> "LabelKey":
        return cls(label.trial, label.part, label.expectation)

    @property
    def id(self) -> str:
        return digest([*self])


@dataclass(frozen=True)
class AskedExpectation:
    key: LabelKey
    question: Question[Any]
    number: int
    """Which of the question's expectations it is, from 1."""


def split_place(place: str, run_places: Container[str]) -> tuple[str, str] | None:
    """A question's place as the place of its run and the rest. None for a question that is not about one run."""
    for run_place in scopes(place):
        if run_place != place and run_place in run_places:
            return run_place, place.removeprefix(f"{run_place}/")
    return None


def expectations_in(prompt: str) -> list[str]:
    return [text for label, text in quoted_texts(prompt) if label.startswith("expectation-")]


def asked_in(evidence: Evidence) -> Iterator[AskedExpectation]:
    """The expectations of a job that has just been graded, whether or not a judge answered."""
    for place, question in evidence.asked.items():
        split = split_place(place, evidence.citations)
        if split and issubclass(question.reply, SentenceVerdicts) and (trial := evidence.run_id(split[0])):
            for number, text in enumerate(expectations_in(question.prompt), 1):
                yield AskedExpectation(LabelKey(trial, split[1], text), question, number)


def in_labelling_order(asked: Iterable[AskedExpectation]) -> list[LabelKey]:
    """Each once, with the runs shuffled. A later run never changes the order of the earlier ones."""
    return sorted(dict.fromkeys(one.key for one in asked), key=lambda key: digest([_ORDER_SEED, key.trial]))
