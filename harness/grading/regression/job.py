"""The grader of a comparison. Both sides are graded with today's checks, and the gate decides what is not noise."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from harness.events import Frozen, Verdict
from harness.grading.evidence import Evidence
from harness.grading.jobs import Grade, Grader
from harness.grading.regression.gate import Decision, Pair, Ruling, Screened, decide
from harness.grading.regression.plan import Plan
from harness.grading.regression.why import Why, explain
from harness.grading.testing.fairness import cautions
from harness.grading.testing.job import case_row, denials, is_stale, unfinished
from harness.grading.testing.results import RunResult, Tally
from harness.grading.testing.runs import OLD, Arm, Runs
from harness.grading.testing.triggers import Triggers, count_triggers
from harness.grading.verdicts import worst

Status = Literal["PASS", "REGRESSION", "IMPROVEMENT", "STILL_FAILING", "FLAKY", "INFO", "REMOVED", "ERROR"]


class CaseChange(Frozen):
    id: str
    status: Status
    note: str = ""
    confirmed: bool | None = None
    """For a regression: whether fresh runs bore it out."""
    before: Tally | None = None
    after: Tally | None = None
    fresh_before: Tally | None = None
    fresh_after: Tally | None = None
    """The confirming runs."""
    why: Why | None = None

    @property
    def verdict(self) -> Verdict:
        if self.status == "INFO" and self.after:
            return self.after.verdict
        return "fail" if self.status == "REGRESSION" else "error" if self.status == "ERROR" else "pass"


class ComparisonGrade(Grade):
    cases: list[CaseChange]
    compared: int
    suite: Literal["confirmed", "unconfirmed"] | None
    """A fall of the suite as a whole."""
    gate: Decision | None
    triggers: Triggers | None
    stale: bool
    other_agent: str | None
    """How the baseline's agent differs from this one."""
    warnings: list[str]

    def summary(self) -> dict[str, Any]:
        return dict(Counter(case.status for case in self.cases))

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {"case_results": [case_row(case.id, case.status, case.after, case.before) for case in self.cases]}


class _FreshPairs:
    """The confirming runs: the old skill and the new, on one case, side by side."""

    def __init__(self, runs: Runs, old: Arm) -> None:
        self.runs, self.skills = runs, {"old": old.skill, "new": runs.with_skill.skill}
        self.cases = {case.id: case for case in runs.plan.cases}
        self.results: dict[tuple[str, str], list[RunResult]] = {}

    def __call__(self, named: Sequence[tuple[str, int]]) -> list[Pair]:
        pairs = []
        for case_id, number in named:
            passed = {}
            for side in ("new", "old") if number % 2 else ("old", "new"):
                result = self.runs.one(f"confirm/{case_id}/{number}/{side}", self.cases[case_id], self.skills[side])
                self.results.setdefault((case_id, side), []).append(result)
                passed[side] = result.passed
            pairs.append((passed["old"], passed["new"]))
        self.runs.evidence.settle()
        return pairs

    def tally(self, case_id: str, side: str) -> Tally | None:
        results = self.results.get((case_id, side))
        return Tally.of(results, self.runs.plan.threshold) if results else None


def grade(plan: Plan, evidence: Evidence) -> ComparisonGrade:
    runs = Runs(plan, evidence)
    old = Arm(OLD, evidence.snapshot(plan.old.skill), plan.old_runs)
    before, after = runs.interleaved(old, runs.with_skill)
    evidence.settle()
    screened = [
        Screened(case_id, then.passed, then.sound, now.passed, now.sound, now.verdict == "pass")
        for case_id, now in after.items()
        if (then := before.get(case_id)) and then.sound and now.sound
    ]
    fresh = _FreshPairs(runs, old)
    gate = decide(screened, fresh, alpha=plan.alpha, max_runs=plan.max_runs) if screened else None
    suite = _suite(gate, plan.alpha)
    cases = []
    for case_id, now in after.items():
        then, sides = before.get(case_id), (fresh.tally(case_id, "old"), fresh.tally(case_id, "new"))
        ruling = gate.cases.get(case_id) if gate else None
        status, note = _status(then, now, ruling, suite == "confirmed", plan.old.incomparable.get(case_id))
        explained = status == "REGRESSION" or (suite and then and then.passed and now.first("fail"))
        cases.append(
            CaseChange(
                id=case_id,
                status=status,
                note=note,
                confirmed=bool(ruling and ruling.outcome == "confirmed") if status == "REGRESSION" else None,
                before=then,
                after=now,
                fresh_before=sides[0],
                fresh_after=sides[1],
                why=explain(evidence, _all_runs(then, sides[0]), _all_runs(now, sides[1])) if explained else None,
            )
        )
    cases += [CaseChange(id=case_id, status="REMOVED") for case_id in plan.old.removed]
    tallies = [*before.values(), *after.values()]
    overall: Verdict = "fail" if suite else "pass" if screened else "error"
    return ComparisonGrade(
        verdict=worst([overall, *(case.verdict for case in cases), *unfinished(tallies)]),
        cases=cases,
        compared=len(screened),
        suite=suite,
        gate=gate,
        triggers=count_triggers(plan.cases, after),
        stale=is_stale(tallies),
        other_agent=_other_agent(plan.old.conditions, plan.conditions),
        warnings=[*denials(tallies), *cautions(plan)],
    )


def _all_runs(*tallies: Tally | None) -> list[RunResult]:
    return [run for tally in tallies if tally for run in tally.runs]


def _suite(gate: Decision | None, alpha: float) -> Literal["confirmed", "unconfirmed"] | None:
    if gate is None or gate.suite is None or gate.suite.outcome == "cleared":
        return None
    return "confirmed" if gate.suite.outcome == "confirmed" else "unconfirmed" if gate.suite_p_value <= alpha else None


def _status(
    before: Tally | None, after: Tally, ruling: Ruling | None, suite_fell: bool, incomparable: str | None
) -> tuple[Status, str]:
    if not after.sound:
        return "ERROR", after.runs[0].reason
    if before is None or not before.sound:
        why = f"the old skill has no sound run ({before.runs[0].reason})" if before else incomparable
        return "INFO", f"{why}; it {'passes' if after.verdict == 'pass' else 'fails'} now"
    if ruling and ruling.outcome == "confirmed":
        return "REGRESSION", "confirmed by fresh runs"
    if before.verdict == after.verdict:
        return "PASS" if after.verdict == "pass" else "STILL_FAILING", ""
    if after.verdict == "pass":
        # A run in error counts against the gain here, so that errors can't pass for an improvement.
        gain = after.passed / len(after.runs) - before.passed / before.sound
        return ("IMPROVEMENT", "") if gain > 0.5 else ("FLAKY", "it passes now, by a margin that noise explains")
    if suite_fell:
        return "REGRESSION", "part of the suite's confirmed fall"
    if ruling and ruling.outcome == "cleared":
        return "FLAKY", "fresh runs did not bear the fall out"
    return "REGRESSION", "unconfirmed: no more runs could be had"


def _other_agent(then: Mapping[str, Any] | None, now: Mapping[str, Any]) -> str | None:
    if not then or not now:
        return None
    changes = [
        f"{name} was {then.get(name) or 'not set'} and is {now.get(name) or 'not set'}"
        for name in sorted({*then, *now})
        if then.get(name) != now.get(name)
    ]
    return f"The baseline was made by another agent: {'; '.join(changes)}." if changes else None


GRADER = Grader("regression", 1, Plan, grade)
