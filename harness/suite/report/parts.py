"""The parts that the report of a test and the report of a comparison share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from harness.cases.model import Case
from harness.core.grading.evidence import Evidence
from harness.core.grading.trial import Trial
from harness.core.log.events import Usage
from harness.core.skill import names_of
from harness.core.text.safe import excerpt
from harness.quality.execution import execution
from harness.report.document import Block, Document, Heading, Items, Outcome, Paragraph, Span, Tone
from harness.report.execution import execution_blocks
from harness.report.numbers import count, dollars, percent, plural
from harness.suite.grading.plan import SuitePlan
from harness.suite.grading.results import RunResult, Tally, runs_of
from harness.suite.grading.runs import OLD, WITH, WITHOUT
from harness.suite.grading.triggers import Triggers

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("PASS", "IMPROVEMENT"), "good"),
    **dict.fromkeys(("FAIL", "REGRESSION"), "bad"),
    **dict.fromkeys(("ERROR", "SKIPPED", "FLAKY", "STILL_FAILING"), "warn"),
}
_ARMS = {WITH: "", WITHOUT: " without the skill", OLD: " of the old version"}


class _WithAgent(Protocol):
    @property
    def conditions(self) -> Mapping[str, Any]: ...


def status(text: str) -> Span:
    return Span(text, _TONES.get(text, "quiet"))


def label(case: Case) -> str:
    """A trigger has no name but its prompt."""
    name = case.name or (case.prompt if case.trigger_only else "")
    return case.id if name in ("", case.id) else f"{case.id}: {excerpt(name, 28)}"


def k_of_n(tally: Tally | None, evidence: Evidence) -> Span:
    if tally is None or tally.skipped:
        return Span("")
    text = [f"{tally.passed} of {tally.sound}"] if tally.sound else []
    if tally.errors:
        text.append(plural(tally.errors, "error"))
    shown = tally.first("fail") or tally.runs[0]
    return Span(", ".join(text), run_id=evidence.run_id(shown.place))


def setting(mode: str, plan: _WithAgent, evidence: Evidence) -> Paragraph:
    known = plan.conditions
    agent = " ".join(str(known[name]) for name in ("runner", "version", "model") if name in known)
    cited = [citation for citations in evidence.citations.values() for citation in citations]
    runs = plural(len(cited), "run")
    cited_trials = (trial for place in evidence.citations for trial in evidence.attempts(place))
    if repeated := sum(trial.started.reexecutes is not None for trial in cited_trials):
        runs += f" ({repeated:,} re-executed, with no model)"
    if recorded := sum(citation.reused for citation in cited):
        runs += f" ({recorded:,} recorded earlier)"
    parts = [f"Mode: {mode}", f"Date: {evidence.job.rows[0].ts[:10]}", agent and f"Agent: {agent}", runs]
    return Paragraph(Span(". ".join(filter(None, parts)) + ".", "quiet"))


def warnings(said: Sequence[str]) -> list[Block]:
    return [Heading("Warnings"), Items([Span(text, "warn") for text in said])] if said else []


class _Run(Protocol):
    @property
    def place(self) -> str: ...
    @property
    def seq(self) -> int | None: ...
    @property
    def gap(self) -> str | None: ...


def _run_name(place: str) -> str:
    """A run of a case in words, such as "fix, run 2 without the skill". Any other run goes by its place."""
    arm, _, rest = place.partition("/")
    case_id, _, number = rest.rpartition("/")
    return f"{case_id}, run {number}{_ARMS[arm]}" if arm in _ARMS and case_id and number.isdigit() else place


def errors(runs: Sequence[_Run], evidence: Evidence) -> list[Block]:
    """Each reason once, with the runs that it hit. A run that was replaced is named too, though it counts nowhere."""
    alike: dict[str, list[_Run]] = {}
    for run in runs:
        if reason := run.gap:
            alike.setdefault(reason, []).append(run)
    items = []
    for reason, (first, *others) in alike.items():
        where = _run_name(first.place) + (f", and {plural(len(others), 'more run')}" if others else "")
        items.append(Span(f"{where}: {reason}", "warn", evidence.run_id(first.place), first.seq))
    replaced = [
        trial for run in runs if evidence.filled(run.place) for trial in evidence.attempts(run.place) if trial.error
    ]
    if replaced:
        text = f"Replaced by another run, after an error: {plural(len(replaced), 'run')}. {replaced[0].error}"
        items.append(Span(text, "quiet", replaced[0].id))
    return [Heading("Errors"), Items(items)] if items else []


def failures(case_id: str, tally: Tally, evidence: Evidence) -> Iterator[Span]:
    """Each check that failed, with the first run that shows it."""
    alike: dict[str, list[Span]] = {}
    for run in tally.runs:
        for check in run.checks:
            if check.verdict == "fail":
                alike.setdefault(check.text, []).append(
                    Span(check.reason, "bad", evidence.run_id(run.place), check.seq)
                )
    for text, (first, *others) in alike.items():
        said = f"{case_id}: {text} (failed in {len(others) + 1} of {tally.sound}): {first.text}"
        yield Span(said, first.tone, first.run_id, first.seq)


def triggers(found: Triggers | None) -> list[Block]:
    if found is None:
        return []
    if not (found.hits or found.misses or found.false_alarms or found.left_alone):
        return []  # the errors say why no run shows it
    should, should_not = found.hits + found.misses, found.false_alarms + found.left_alone
    counts = [f"in {found.hits} of {plural(should, 'run')} where it should"] if should else []
    if should_not:
        counts.append(f"in {found.false_alarms} of {plural(should_not, 'run')} where it should not")
    text = f"It fired {', and '.join(counts)}."
    if found.precision is not None and found.recall is not None:
        text += f" Precision {percent(found.precision)}, recall {percent(found.recall)}."
    if found.unknown:
        text += f" Unknown: {plural(found.unknown, 'run')}."
    return [Heading("Triggers"), Paragraph(text)]


def health(plan: SuitePlan, evidence: Evidence, with_skill: Sequence[RunResult]) -> list[Block]:
    """The lint score and the Execution dimension, which weigh nothing in the verdict."""
    if plan.kind != "skill":
        return []
    run_ids: list[str] = []

    def showing_calls() -> Iterator[Trial]:
        """Here a line about runs that Execution left out would read as if the verdict had left them out."""
        for run in with_skill:
            if (trial := evidence.filled(run.place)) and "tool_calls" not in trial.hidden:
                run_ids.append(trial.id)
                yield trial

    lines: list[Block] = [] if plan.lint_score is None else [Paragraph(f"Lint score: {plan.lint_score:.1f} of 100.")]
    fared = execution(names_of(evidence.snapshot(plan.skill)), showing_calls())
    lines += execution_blocks(fared, run_ids) if fared.runs else []
    return [Heading("The skill"), *lines] if lines else []


def spending(runs: Sequence[RunResult]) -> list[Block]:
    tokens = sum((run.usage for run in runs), Usage()).total
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    parts = [] if tokens is None else [f"{count(tokens)} tokens"]
    if costs:
        parts.append(dollars(sum(costs)))
    sentences = [f"The graded runs took {' and '.join(parts)}."] if parts else []
    if simulated := sum((run.simulated_usage for run in runs if run.simulated_usage), Usage()).total:
        sentences.append(f"The model that played the user or a mock took another {count(simulated)} tokens.")
    return [Paragraph(Span(" ".join(sentences), "quiet"))] if sentences else []


def stale_document(plan: SuitePlan, head: Paragraph, arms: Mapping[str, Sequence[RunResult]]) -> Document:
    """Short, since all that it can ask for is a new recording. `arms` has each case's runs."""
    stale = [case_id for case_id, runs in arms.items() if any(run.lacking == "stale" for run in runs)]
    which = "" if len(stale) == len(plan.cases) else f" in {', '.join(stale)}"
    every_run = [run for runs in arms.values() for run in runs]
    if any(map(_was_never_recorded, every_run)):
        why = "there is no recording to replay"
    else:
        why = "the recorded runs " + ("are stale" if any(map(_is_outdated, every_run)) else "can't be used") + which
    return Document(f"{plan.name}: no verdict, since {why}", [head, Paragraph(no_verdict(every_run))], "error")


def _was_never_recorded(run: RunResult) -> bool:
    return bool(re.match(r"stale: the [\w ]+ has no recording\.", run.reason))


def _is_outdated(run: RunResult) -> bool:
    """Whether an edit made the run stale. One that can't be re-executed is also lacking, for another reason."""
    return run.reason.startswith("stale:")


def no_verdict(runs: Sequence[RunResult]) -> str:
    """What to do where runs are stale, missing or in error."""
    if stale := next((run for run in runs if run.lacking == "stale"), None):
        if _was_never_recorded(stale):
            return f"There is no verdict: {stale.reason.removeprefix('stale: ')}"
        return f"The runs are {stale.reason}" if _is_outdated(stale) else f"There is no verdict: {stale.reason}."
    if all(run.skipped for run in runs if run.verdict == "error") and any(run.skipped for run in runs):
        return "There is no verdict. Rewrite what was skipped, or pick the other cases with --case."
    if any(run.lacking == "diverged" for run in runs):
        return (
            "There is no verdict: the model would have been shown something new, and only a live run can tell what it "
            "does then. If the difference is meant, test again with a live agent, and --record. If not, undo it."
        )
    if any(run.lacking in ("error", "unrun") for run in runs):
        return "There is no verdict. Fix the errors, and run it again."
    return "There is no verdict. Fix the errors; --audit-only then grades these runs again, with no agent."


def skipped_checks(case_id: str, tally: Tally | None) -> list[Outcome]:
    """An outcome for each of a case's checks that could not be run."""
    checks = {check.text: check for run in runs_of([tally]) for check in run.checks if check.skipped}
    return [Outcome(f"{case_id}: {text}", "error", check.reason, skipped=True) for text, check in checks.items()]


def tally_data(tally: Tally | None, evidence: Evidence) -> dict[str, Any] | None:
    if tally is None:
        return None
    runs = [{"run_id": evidence.run_id(run.place), **run.model_dump(mode="json")} for run in tally.runs]
    return {**tally.model_dump(mode="json", exclude={"runs"}), "runs": runs}
