"""The question that a job was run to settle, and its answer in a few words."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from harness.grading.jobs import GradedJob
from harness.grading.regression.job import ComparisonGrade
from harness.grading.rubric.job import RubricGrade
from harness.grading.testing.job import SuiteGrade
from harness.reports import jobs
from harness.reports.document import VERDICT_TONES, Document, Tone
from harness.reports.numbers import plural

_KINDS = {
    "audit": ("Audit", "What did the agent leave in its memory?"),
    "lint": ("Lint", "Are the skill's files sound?"),
    "test": ("Test", "Does the skill pass its cases?"),
    "ab": ("A/B", "Does the skill help?"),
    "regression": ("Comparison", "Did the edit help?"),
    "rubric": ("Rubric", "How good is the skill's text?"),
    "chain": ("Chain", "Do the skills work in sequence?"),
    "models": ("Models", "Which model does the skill need?"),
    "loop": ("Loop", "Does the skill meet its criteria?"),
}
_AB = {
    "pass": "Yes: the agent does better with it.",
    "fail": "Not as it stands.",
    "inconclusive": "Too close to call.",
    "error": "No verdict.",
}


@dataclass(frozen=True)
class Headline:
    kind: str
    question: str
    answer: str
    tone: Tone
    advice: str = ""


def _comparison(grade: ComparisonGrade, *, edited: bool) -> tuple[str, Tone]:
    counts = Counter(case.status for case in grade.cases)
    gained = f"{plural(counts['IMPROVEMENT'], 'case')} improved"
    if counts["REGRESSION"] or grade.suite:
        sure = grade.suite == "confirmed" or any(case.confirmed for case in grade.cases)
        fell = f"{plural(counts['REGRESSION'], 'case')} regressed" if counts["REGRESSION"] else "The suite fell"
        return f"{'No' if sure else 'It seems not'}: {fell}{f', and {gained}' * bool(counts['IMPROVEMENT'])}.", "bad"
    if grade.verdict == "fail":
        return "Nothing regressed, but a case that can't be compared fails.", "bad"
    if grade.verdict != "pass":
        return "No verdict.", "warn"
    if not edited:
        return "There was no edit: the skill is the same on both sides.", "quiet"
    if counts["IMPROVEMENT"]:
        return f"Yes: {gained}, and none regressed.", "good"
    return "No harm found, and no gain.", "quiet"


def _suite(grade: SuiteGrade) -> str:
    if grade.ab:
        return _AB[grade.verdict]
    passed = f"{sum(case.status == 'PASS' for case in grade.cases)} of {plural(len(grade.cases), 'case')} passed."
    return {"pass": "Yes", "fail": "No"}.get(grade.verdict, "No verdict") + f": {passed}"


def _rubric(grade: RubricGrade) -> str:
    scored = "Not scored" if grade.score is None else f"It scores {grade.score:.3g}, and needs {grade.pass_mark:g}"
    found = sum(item.verdict == "fail" for item in grade.anti_patterns)
    return f"{scored}." + f" It has {plural(found, 'anti-pattern')}." * bool(found)


def headline(job: GradedJob[Any, Any], document: Document) -> Headline:
    name, tone = job.grader.name, VERDICT_TONES[job.grade.verdict]
    kind, question = _KINDS["ab" if name == "test" and job.plan.ab else name]
    if job.evidence.job.finished is None:
        return Headline(kind, question, "It has not finished.", "warn", "Repeat its command to go on from here.")
    if name == "regression":
        old, new = (job.evidence.snapshot(skill).digest for skill in (job.plan.old.skill, job.plan.skill))
        answer, tone = _comparison(job.grade, edited=old != new)
    elif name == "test":
        answer = _suite(job.grade)
    elif name == "rubric":
        return Headline(kind, question, _rubric(job.grade), tone)
    else:
        gist = document.title.removeprefix(job.evidence.started.name).partition(": ")[2] or document.title
        return Headline(kind, question, f"{gist[:1].upper()}{gist[1:]}.", tone)
    return Headline(kind, question, answer, tone, jobs.data(job)["recommendation"])
