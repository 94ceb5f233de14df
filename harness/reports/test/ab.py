"""An A/B's tables, and what it recommends."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from harness.grading.rubric.scale import DIMENSIONS
from harness.grading.testing.ab import AB
from harness.grading.testing.differences import Difference
from harness.grading.testing.results import RunResult
from harness.reports.document import Block, Cell, Heading, Span, Table, Tone
from harness.reports.numbers import UNKNOWN, count, percent, score, seconds
from harness.reports.rubric import audit_table

_NAMES = {
    "assertions": "Assertions",
    "rubric": "Rubric",
    **{name: name.capitalize() for name in DIMENSIONS},
    "tokens": "Tokens",
    "time": "Time",
}
_LEVELS: dict[str, Callable[[float], str]] = {"assertions": percent, "tokens": count, "time": seconds}
_CALL_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "inconclusive": "warn"}
_MET = {True: Span("met", "good"), False: Span("not met", "bad"), None: Span("not measured", "quiet")}
_TOKENS = {
    "input_tokens": "Input",
    "cache_read_tokens": "Cache read",
    "cache_write_tokens": "Cache write",
    "output_tokens": "Output",
}


def blocks(ab: AB, without: Sequence[RunResult], with_skill: Sequence[RunResult]) -> Iterator[Block]:
    if ab.differences:
        yield Heading("Differences: the mean run, paired by case")
        columns = ["Measure", "Without", "With", "Change", "95% interval", "Result", "Needs"]
        yield Table(columns, [difference_row(name, found) for name, found in ab.differences.items()], (1, 2, 3, 4))
    yield Heading("Criteria")
    rows: list[list[Cell]] = [
        [criterion.text.capitalize(), _value(name, criterion.value), _MET[criterion.met]]
        for name, criterion in ab.criteria.items()
    ]
    yield Table(["Criterion", "Value", "Result"], rows, (1,))
    if "tokens" in ab.differences:
        yield Heading("Tokens a run")
        tokens = [[name, _mean_tokens(without, kind), _mean_tokens(with_skill, kind)] for kind, name in _TOKENS.items()]
        yield Table(["Kind", "Without", "With"], tokens, (1, 2))
    if ab.anti_patterns:
        yield Heading("Anti-pattern audit")
        yield audit_table(ab.anti_patterns)


def difference_row(name: str, found: Difference) -> list[Cell]:
    level = _LEVELS.get(name, score)
    change = percent if name in ("assertions", "tokens", "time") else score
    settle = f"{found.runs_to_settle} runs" if found.runs_to_settle else "more cases" if found.change else ""
    return [
        _NAMES[name],
        level(found.without_skill),
        level(found.with_skill),
        change(found.change, signed=True),
        f"{change(found.low, signed=True)} to {change(found.high, signed=True)}",
        Span(found.call, _CALL_TONES[found.call]),
        settle if found.call == "inconclusive" else "",
    ]


def _value(name: str, value: float | None) -> str:
    return score(value, signed=True) if name == "rubric" else percent(value, signed=name == "tokens")


def _mean_tokens(runs: Sequence[RunResult], kind: str) -> str:
    counts = [tokens for run in runs if (tokens := getattr(run.usage, kind)) is not None]
    return count(fmean(counts)) if counts else UNKNOWN


def recommendation(ab: AB) -> str:
    """For an A/B whose runs were all made and graded, or that fails in any case."""
    if ab.verdict == "pass":
        return f"Approve: {next(one.reason for one in ab.requirements if one.name == 'benefit')}."
    reasons = "; ".join(one.reason for one in ab.requirements if one.verdict == ab.verdict)
    if ab.verdict == "fail":
        return f"Revise the skill: {reasons}." + f" Its weakest dimension is {ab.weakest}." * bool(ab.weakest)
    if ab.verdict == "error":
        return f"There is no verdict: {reasons}."
    hopeful = [
        found.runs_to_settle
        for name, found in ab.differences.items()
        if found.runs_to_settle
        and (found.change > 0 if name == "assertions" else name in ab.criteria and ab.criteria[name].met)
    ]
    step = (
        f"About {min(hopeful)} runs a case would settle it"
        if hopeful
        else "Add cases that the agent gets wrong without the skill"
    )
    return f"No verdict yet: {reasons}. {step}."
