"""Warns of cases that can't tell anything, or that hold what they should not."""

import re
from collections.abc import Iterator, Sequence

from harness.cases.model import Case
from harness.cases.naming import names_skill
from harness.core.text.secrets import MARKER
from harness.suite.grading.plan import SuitePlan
from harness.suite.grading.stats.intervals import can_settle

_PERSONAL = {
    "an email address": re.compile(
        r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?!(?:[\w-]{1,63}\.){0,4}(?:example|test|invalid)\b)"
        r"(?:[\w-]{1,63}\.){1,4}[A-Za-z]{2,}"
    ),
    "a phone number": re.compile(r"(?<![\w+])\+\d{1,3}[ -]\(?\d{1,4}\)?(?:[ -]\d{2,4}){2,3}\b"),
    "an identity number": re.compile(r"(?<![\w-])(?:\d{3}-\d{2}-\d{4}|\d{6}-[1-4]\d{6})(?![\w-])"),
}


def cautions(plan: SuitePlan) -> list[str]:
    """Return the warnings to show before anything is spent."""
    said = [*plan.notes, *(f"Case {case.id} {problem}." for case in plan.cases for problem in _problems(plan, case))]
    if plan.paired and not can_settle([*map(plan.runs_of, plan.paired)]):
        said.append(_too_small(plan.paired))
    if plan.ab and not plan.paired:
        said.append("There is no A/B: every case is a trigger or needs the skill, so runs with no skill tell nothing.")
    return said


def _too_small(cases: Sequence[Case]) -> str:
    enough = next(runs for runs in range(1, 100) if can_settle([runs] * len(cases)))
    return (
        "The suite is too small ever to settle a difference: even the largest gain would be inconclusive. "
        f"Add cases, or use --runs {enough} or more."
    )


def unfilled(case: Case) -> str | None:
    """The prompt or check of a case that is still as `harness init` left it to be filled in."""
    return next((text for text in (case.prompt, *(check.text for check in case.checks)) if "REPLACE ME" in text), None)


def _problems(plan: SuitePlan, case: Case) -> Iterator[str]:
    if case.skipped:
        yield f"is skipped, as {case.skipped}"
        return
    if unfilled(case):
        yield "still has a REPLACE ME from `harness init`"
    if not case.checks and not case.floors:
        yield "has no check, so it can't pass"
    if not plan.judged and (case.floors or any(check.needs_judge for check in case.checks)):
        yield "has a check that needs a judge, and there is none"
    if plan.kind == "skill" and not plan.called_by_name and names_skill(case.prompt, plan.name):
        yield "names the skill in its prompt, which forces it to fire and may hint at its method"
    if secret := MARKER.search(case.prompt):
        yield f"has a secret ({secret[1]}) in its prompt, which the agent gets and the log does not"
    for kind, pattern in _PERSONAL.items():
        if pattern.search(case.prompt):
            yield f"has what may be personal data ({kind}) in its prompt, which the log keeps"
