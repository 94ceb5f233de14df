"""The grader of an audit. It audits each run, and compares the runs with the old side if there is one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from harness.core import extensions
from harness.core.errors import HarnessError
from harness.core.grading.evidence import Evidence, Missing
from harness.core.grading.jobs import Grade, Grader
from harness.core.grading.requests import TrialRequest
from harness.core.grading.trial import Trial
from harness.core.grading.variant import Variant
from harness.core.grading.verdicts import worst
from harness.core.log.events import RemoteRead, Verdict
from harness.core.text.lists import capped
from harness.jobs.audit.grading.comparison import Comparison, compare, samples
from harness.jobs.audit.grading.inspection import Inspection, history_of, inspect
from harness.jobs.audit.grading.plan import AuditPlan
from harness.jobs.audit.grading.results import Audit, Refusal, Shape, audits_as_data, shared
from harness.jobs.audit.grading.subject import Auditor
from harness.jobs.audit.memory.history import History
from harness.jobs.audit.memory.stores.loom import Loom

_TOOLS_NAMED = 20
_REFUSALS_LISTED = 20


class AuditGrade(Grade):
    runs: tuple[Audit, ...]
    comparison: Comparison | None = None
    before: tuple[Audit, ...] = ()
    """The audits of the old side's runs, where this job made them."""

    def summary(self) -> dict[str, Any]:
        raised = {finding.code: finding for run in self.runs for finding in run.findings if finding.severity != "info"}
        passed = sum(run.verdict == "pass" for run in self.runs)
        return {"runs": len(self.runs), "passed": passed, "findings": list(raised)}

    def as_data(self) -> dict[str, Any]:
        rest = self.model_copy(update={"runs": (), "before": ()}).model_dump(mode="json")
        return rest | {"runs": audits_as_data(self.runs), "before": audits_as_data(self.before)}

    def run_verdicts(self) -> dict[str, Verdict]:
        sides = {"run": self.runs, "old": self.before}
        return {f"{side}/{n}": audit.verdict for side, audits in sides.items() for n, audit in enumerate(audits, 1)}

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        rows = [
            {"run": number, "code": finding.code, "severity": finding.severity, "count": finding.count}
            for number, run in enumerate(self.runs, 1)
            for finding in run.findings
            if finding.count or finding.severity != "info"
        ]
        return {"findings": rows}


def grade(plan: AuditPlan, evidence: Evidence) -> AuditGrade:
    old = plan.baseline
    old_skill, old_transcripts = (old.skill, old.transcripts) if old else (None, None)
    old_plan = plan.model_copy(update={"skill": old_skill, "fresh": plan.fresh and not old_transcripts})
    audits, before = [], []
    # The two sides take turns, so that any drift in the model affects both alike.
    for place, old_place in zip_longest(plan.places, old.places if old else ()):
        audits += [_audit_at(plan, evidence, place)] if place else []
        before += [_audit_at(old_plan, evidence, old_place)] if old_place else []
    evidence.settle()
    verdicts = [audit.verdict for audit in counted(plan, audits)]
    comparison = None
    if old and (valid := _valid(audits)):
        if old_runs := old.runs or _valid(before):
            comparison = compare(old_runs, samples(valid, plan.runner), old.alpha, given=plan.compares_given_runs)
        if old.gate:
            verdicts.append(_gate_verdict(comparison))
    if any(one.damaged for one in plan.transcript_sets):
        verdicts.append("error")
    return AuditGrade(verdict=worst(verdicts), runs=tuple(audits), comparison=comparison, before=tuple(before))


def counted(plan: AuditPlan, audits: Sequence[Audit]) -> Sequence[Audit]:
    """The audits that the verdict rests on. Among sessions with no task, one that never used memory is left out."""
    used_memory = [audit for audit in audits if not audit.no_memory_call]
    return used_memory if used_memory and plan.transcripts and plan.task is None else audits


def _valid(audits: Sequence[Audit]) -> list[Audit]:
    return [audit for audit in audits if audit.verdict != "error"]


def _gate_verdict(comparison: Comparison | None) -> Verdict:
    if comparison and comparison.regressions:
        return "fail"
    return "pass" if comparison and not comparison.unsettled else "error"


def _audit_at(plan: AuditPlan, evidence: Evidence, place: str) -> Audit:
    return _audit(plan, evidence, evidence.filled(place) or evidence.trial(_request(plan, evidence, place)))


def _request(plan: AuditPlan, evidence: Evidence, place: str) -> TrialRequest:
    skill = evidence.snapshot(plan.skill) if plan.skill else None
    return TrialRequest(
        place, plan.task or "", plan.prompt, variant=Variant(skill), namespace=plan.namespace if plan.fresh else None
    )


def _audit(plan: AuditPlan, evidence: Evidence, filling: Trial | Missing) -> Audit:
    trial, error = (filling.attempt, filling.reason) if isinstance(filling, Missing) else (filling, None)
    # A session that was cut off has no verdict, but its owner will still want to see what it had stored by then.
    if trial is None or (error and plan.fresh):
        return Audit(verdict="error", error=error)
    files = evidence.snapshot(plan.memory_files).files if plan.memory_files else None
    texts = None if files is None else {path: file.text for path, file in files.items()}
    history = history_of(trial, fresh=plan.fresh, files=texts, folder=plan.memory_folder)
    if pages := trial.run.all(RemoteRead):
        from harness.jobs.audit.grading.remote import inspect_remote

        found = inspect_remote(pages, history, plan.thresholds, _outside(plan))
    elif history.succeeded or plan.fresh:
        if not history.stores:
            history.store(Loom)
        found = inspect(history, plan.thresholds, _outside(plan))
    else:
        is_certain = not (error or history.seqs or trial.hidden)
        error = "\n".join(filter(None, [error, _no_memory_call(trial, history)]))
        return _judged(plan, history, Inspection(), error).model_copy(update={"no_memory_call": is_certain})
    return _judged(plan, history, found, error)


def _outside(plan: AuditPlan) -> Mapping[str, Auditor]:
    installed = extensions.installed("auditors") if plan.auditors else {}
    if absent := [name for name in plan.auditors if name not in installed]:
        raise HarnessError(f"this job was graded with the auditor `{absent[0]}`", fix="Install its package again.")
    return {name: installed[name] for name in plan.auditors}


def _judged(plan: AuditPlan, history: History, found: Inspection, error: str | None) -> Audit:
    if not found.findings:
        error = error or f"nothing could be checked: {next(iter(found.skipped.values()))}"
    severities = Counter(finding.severity for finding in found.findings.values())
    fails = severities["critical"] or severities["warning"] > plan.thresholds.max_warnings
    verdict: Verdict = "fail" if fails else "pass"
    if found.unchecked and not fails:
        error = error or f"`{found.unchecked[0]}` was not checked, as {found.skipped[found.unchecked[0]]}"
    left = found.counters
    refusals = history.refusals.most_common(_REFUSALS_LISTED)
    return Audit(
        verdict="error" if error else verdict,
        error=error,
        findings=tuple(found.findings.values()),
        shape=shared(Shape.model_validate(left)),
        skipped=found.skipped,
        missed={name: least for name, least in plan.expect if least and left.get(name, least) < least},
        operations=len(history.seqs),
        operation_seqs=tuple(history.seqs),
        refused=tuple(Refusal(op=op, reason=reason, count=count) for (op, reason), count in refusals),
    )


def _no_memory_call(trial: Trial, history: History) -> str:
    seen = Counter(call.name for call in trial.tool_calls)
    cause = "no memory call succeeded" if history.seqs else "the run has no memory call"
    if "tool_calls" in trial.hidden:
        return f"{cause}: its format does not show tool calls"
    names = ", ".join(capped([f"{name} ({count})" for name, count in seen.most_common()], _TOOLS_NAMED))
    return f"{cause}. Tools seen: {names}" if seen else f"{cause}, and no tool call of any kind"


CORRECTIONS = {
    2: "Replays of one recording count as one sample against a baseline.",
    3: "A rule that a remote server could not run leaves no verdict.",
}
GRADER = Grader("audit", max(CORRECTIONS), AuditPlan, grade, CORRECTIONS)
