"""An audit's report: the verdict, then what is wrong and how to fix it, then the shape, then before and after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from harness.core.grading.trial import Trial
from harness.core.grading.verdicts import worst
from harness.core.text.safe import excerpt
from harness.jobs.audit import overview
from harness.jobs.audit.grading.job import counted
from harness.jobs.audit.grading.plan import AuditPlan
from harness.jobs.audit.grading.results import RANK, Audit, AuditFinding, Sample, Severity, audits_as_data
from harness.jobs.audit.result_files import Job
from harness.jobs.audit.tables import TONES, comparison_blocks, runs_table, shape_table, unsettled
from harness.report import numbers
from harness.report.document import Block, Cell, Document, Heading, Items, Outcome, Paragraph, Span, Table
from harness.suite.report import transcripts

_SAMPLES_SHOWN = 3
_SEVERITY_NOUNS: dict[Severity, str] = {"critical": "critical problem", "warning": "warning"}
_STOPS = {"max_turns": "ran out of turns", "timeout": "ran out of time"}


def _shown(job: Job) -> tuple[str, Audit]:
    """Pick the run to show in detail: the first with the worst verdict, or the worst of all among transcripts."""
    verdict = worst(run.verdict for run in counted(job.plan, job.grade.runs))
    pairs = [pair for pair in zip(job.plan.places, job.grade.runs, strict=True) if pair[1].verdict == verdict]
    if job.plan.transcripts is None:
        return pairs[0]
    return max(pairs, key=lambda pair: (not pair[1].no_memory_call, [RANK[one.severity] for one in _raised(pair[1])]))


def _trial(job: Job, place: str) -> Trial | None:
    run_id = job.evidence.run_id(place)
    return next((trial for trial in job.evidence.attempts(place) if trial.id == run_id), None)


def _raised(audit: Audit) -> list[AuditFinding]:
    return sorted((one for one in audit.findings if RANK[one.severity]), key=lambda one: -RANK[one.severity])


def _denied(trial: Trial | None) -> Counter[str]:
    return Counter(call.name for call in trial.tool_calls if call.denied) if trial else Counter()


def _gist(audit: Audit) -> str:
    if audit.error:
        return "the memory could not be audited"
    severities = Counter(finding.severity for finding in audit.findings)
    found = [numbers.plural(severities[name], noun) for name, noun in _SEVERITY_NOUNS.items() if severities[name]]
    return f"the memory audit found {' and '.join(found) or 'no problems'}"


def gist(job: Job) -> str:
    runs, comparison = counted(job.plan, job.grade.runs), job.grade.comparison
    parts = [_gist(_shown(job)[1])]
    if len(job.grade.runs) > 1:
        verdicts = Counter(run.verdict for run in runs)
        parts = [f"{verdicts['pass']:,} of {len(runs):,} runs pass"]
        parts += [f"{verdicts['error']:,} without a verdict"] if verdicts["error"] else []
    if idle := len(job.grade.runs) - len(runs):
        parts.append(f"{idle:,} more made no memory call")
    if comparison and comparison.regressions:
        parts.append(
            f"{numbers.plural(len(comparison.regressions), 'regression')} ({', '.join(comparison.regressions)})"
        )
    if comparison and comparison.unsettled:
        parts.append(
            f"{numbers.plural(len(comparison.unsettled), 'rise')} in findings that these runs can't tell from noise"
        )
    if job.grade.before and not any(run.verdict != "error" for run in job.grade.before):
        parts.append("no old run has a verdict to compare with")
    return ", ".join([*parts, *transcripts.gaps(job.plan.transcript_sets)])


def _overview(job: Job, place: str, audit: Audit) -> Iterator[Block]:
    """What comes before the details of the one run that is shown, where there are several."""
    plan, runs = job.plan, job.grade.runs
    if len(runs) == 1:
        return
    if plan.transcripts:
        yield from overview.blocks(job)
        yield Heading(f"{overview.file_at(job, place)}: {_gist(audit)}")
    else:
        yield Heading("Runs")
        yield runs_table([job.evidence.run_id(place) for place in plan.places], runs)
        yield Heading(f"Run {plan.places.index(place) + 1}: {_gist(audit)}")


def document(job: Job) -> Document:
    plan, runs, comparison = job.plan, job.grade.runs, job.grade.comparison
    place, audit = _shown(job)
    run_id = job.evidence.run_id(place)
    blocks = [*_overview(job, place, audit)]
    trial = _trial(job, place)
    if trial:
        blocks.append(_about(audit, trial))
    blocks += [Paragraph(Span(warning, "warn")) for warning in _warnings(plan, audit, trial)]
    blocks += _findings(audit, run_id)
    if comparison:
        blocks += comparison_blocks(comparison)
    elif valid := [run for run in runs if run.findings]:
        blocks += [Heading("What the memory holds"), shape_table(valid)]
    blocks += [*_notes(audit), *overview.old_runs_left_out(job), *transcripts.blocks(plan.transcript_sets)]
    if trial and (audit.error or _raised(audit)):
        blocks += [Heading("Next"), Paragraph(f"To see this run step by step, use `harness report {trial.id}`.")]
    return Document(f"{plan.name} ({plan.runner}): {gist(job)}", blocks, job.grade.verdict)


def _about(audit: Audit, trial: Trial) -> Paragraph:
    operations = numbers.plural(audit.operations, "operation") if audit.operations else None
    cost = None if trial.cost_usd is None else numbers.dollars(trial.cost_usd)
    facts = [f"run {trial.id}", trial.started.namespace, trial.model, operations, cost]
    return Paragraph(Span(", ".join(filter(None, facts)), "quiet", trial.id))


def _warnings(plan: AuditPlan, audit: Audit, trial: Trial | None) -> Iterator[str]:
    if audit.error:
        yield from audit.error.splitlines()
    if trial and trial.stopped:
        yield f"The agent {_STOPS[trial.status]} and was stopped. This is what it left."
    if denied := _denied(trial):
        names = ", ".join(f"{name} ({count})" for name, count in denied.items())
        yield f"Denied tool calls: {names}." + (" See --allow-tools." if plan.skill else "")
    if trial and plan.skill and not audit.error and not trial.hidden and trial.started.skill not in trial.skills:
        yield f"The skill {trial.started.skill} did not fire."
    if audit.verdict != "pass":
        return
    if audit.shape.rows == 0 and "empty_namespace" in audit.skipped:
        yield "The run stored nothing in memory, so no key or value was checked."
    for name, least in audit.missed.items():
        left = getattr(audit.shape, name)
        yield f"Warning: the brief expects {name} of at least {least:g}, and the run left {left:g}."


def _findings(audit: Audit, run_id: str | None) -> Iterator[Block]:
    if not (raised := _raised(audit)):
        return
    rows: list[Sequence[Cell]] = [[Span(one.severity, TONES[one.severity]), one.code, *_amounts(one)] for one in raised]
    yield Heading("Findings")
    yield Table(["Severity", "Code", "Count", "Share", "Bytes"], rows, numeric=[2, 3, 4])
    for finding in raised:
        yield Heading(finding.code)
        yield Paragraph(finding.remedy)
        if samples := finding.samples[:_SAMPLES_SHOWN]:
            labels = [excerpt(one.key, 100) + _operation(one) for one in samples]
            yield Items([Span(label, "quiet", run_id, one.seq) for label, one in zip(labels, samples, strict=True)])


def _operation(sample: Sample) -> str:
    if sample.read_op:
        return f" (first read in operation {sample.read_op})"
    return f" (operation {sample.op})" if sample.op else ""


def _amounts(finding: AuditFinding) -> list[str]:
    return [numbers.count(finding.count), numbers.percent(finding.share), numbers.count(finding.bytes or None)]


def _notes(audit: Audit) -> Iterator[Block]:
    if audit.refused:
        yield Heading("Calls that the store refused")
        yield Items([f"{one.count:,} × {excerpt(one.op)}: {excerpt(one.reason, 200)}" for one in audit.refused])
    reasons: dict[str, list[str]] = {}
    for name, reason in audit.skipped.items():
        reasons.setdefault(reason, []).append(name)
    if reasons:
        yield Heading("Not checked")
        yield Items([Span(f"{', '.join(names)}: {reason}", "quiet") for reason, names in reasons.items()])


def _run_data(job: Job, place: str, grade: dict[str, Any]) -> dict[str, Any]:
    trial = _trial(job, place)
    return {
        "run_id": trial.id if trial else None,
        "namespace": trial.started.namespace if trial else None,
        "status": trial.status if trial else None,
        "denied": dict(_denied(trial)),
        **({"file": overview.file_at(job, place)} if job.plan.transcripts else {}),
        "cost_usd": trial.cost_usd if trial else None,
        "grade": grade,
    }


def data(job: Job) -> dict[str, Any]:
    place, audit = _shown(job)
    fields = {"task": job.plan.task, "runner": job.plan.runner, **_run_data(job, place, audit.model_dump(mode="json"))}
    if job.plan.runs > 1:
        pairs = zip(job.plan.places, audits_as_data(job.grade.runs), strict=True)
        fields["runs"] = [{"verdict": grade["verdict"], **_run_data(job, place, grade)} for place, grade in pairs]
    if job.grade.comparison:
        fields["comparison"] = job.grade.comparison.model_dump(mode="json")
    if job.plan.transcripts:
        fields["rules"] = [asdict(rule) for rule in overview.rules(job)]
    return fields | transcripts.data(job.plan.transcript_sets)


def outcomes(job: Job) -> list[Outcome]:
    """Give an outcome for each rule of each run. A warning fails only in a run that fails."""
    found, has_idle_runs = [], len(counted(job.plan, job.grade.runs)) < len(job.grade.runs)
    for place, audit in zip(job.plan.places, job.grade.runs, strict=True):
        prefix = f"{place}: " if job.plan.runs > 1 else ""
        if audit.no_memory_call and has_idle_runs:
            continue
        if audit.error:
            found.append(Outcome(f"{prefix}audit", "error", audit.error))
            continue
        for one in audit.findings:
            if one.severity == "info":
                found.append(Outcome(prefix + one.code, "pass", ""))
            else:
                message = f"{one.severity}, count {one.count}. {one.remedy}"
                found.append(Outcome(prefix + one.code, audit.verdict, message))
    if job.plan.baseline and job.plan.baseline.gate and job.grade.comparison:
        regressions = job.grade.comparison.regressions
        found += [Outcome(f"regression: {code}", "fail", "new, or more severe than before") for code in regressions]
        found += [
            Outcome(f"regression: {rise.code}", "error", unsettled(rise)) for rise in job.grade.comparison.unsettled
        ]
    return found
