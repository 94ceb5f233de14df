"""A chain's cases in YAML: `tests: [{id, input, steps, final}]`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from harness.cases.assertions import Text
from harness.cases.checks import placed, read_checks, type_name, words
from harness.cases.draft import Draft, Notes
from harness.cases.formats.own import Placed, inputs_of
from harness.cases.model import Check
from harness.cases.unanswerable import skip_unanswerable
from harness.core.errors import BadInput
from harness.core.validate import Spec, line_of
from harness.jobs.chain.spec.fields import Language, Names, OnFailure, read_fields
from harness.jobs.chain.spec.model import ChainCase, ChainStep, Policy
from harness.jobs.chain.spec.steps import steps_named

_ALIASES = {
    "prompt": "input",
    "assertions": "final",
    "expected": "final",
    "expected_final_output": "final",
    "expected_behaviour": "expected_behavior",
}


class _AtStep(Spec):
    assertions: Any = None
    on_failure: OnFailure | None = None


class _WrittenCase(Spec):
    id: Text | None = None
    name: str = ""
    description: str = ""
    input: Any = ""
    files: list[Text | Placed] = Field(default_factory=list)
    language: Language | None = None
    steps: Any = None
    on_failure: OnFailure | None = None
    without: Names = Field(default_factory=list)
    final: Any = None
    expected_behavior: Any = None
    pass_criteria: Any = None


def read_cases(listed: Any, steps: Sequence[ChainStep], notes: Notes, line: int | None = None) -> list[Draft]:
    if listed is not None and not isinstance(listed, list):
        raise BadInput("`tests` is not a list", source=notes.source, line=line, fix="Start each case with `- `.")
    return [read_case(item, index + 1, steps, notes, line_of(listed, index)) for index, item in enumerate(listed or ())]


def read_case(item: Any, number: int, steps: Sequence[ChainStep], notes: Notes, line: int | None) -> Draft:
    written = read_fields(_WrittenCase, item, notes, _ALIASES, line)
    case_id = written.id or written.name or str(number)
    try:
        step_checks, policies = _by_step(written.steps or {}, steps, notes)
        if written.on_failure:
            policies = {
                step.id: written.on_failure for step in steps if step.on_failure != written.on_failure
            } | policies
        without = _left_out(written.without, steps, step_checks)
        said = (written.final, written.expected_behavior, written.pass_criteria)
        checks = tuple(check for part in said for check in _checks(part, notes))
    except BadInput as error:
        raise placed(error, notes.source, line, f"case {case_id}: ") from None
    case = ChainCase(
        id=case_id,
        name=written.name,
        prompt=words(written.input),
        checks=checks,
        step_checks=step_checks,
        on_failure=policies,
        without=without,
        language=written.language,
        may_halt=any(check.needs_judge for check in _checks(written.expected_behavior, notes)),
    )
    return Draft(case, notes.source, line, inputs_of(written.files))


def _by_step(written: Any, steps: Sequence[ChainStep], notes: Notes) -> tuple[dict[str, Any], dict[str, Policy]]:
    if not isinstance(written, dict):
        raise BadInput("`steps` is not a mapping", fix="Write `SKILL: {assertions: [...]}` for each.")
    checks: dict[str, tuple[Check, ...]] = {}
    policies: dict[str, Policy] = {}
    for name, given in written.items():
        line = line_of(written, name)
        try:
            named = steps_named(name, steps)
        except BadInput as error:
            raise placed(error, notes.source, line) from None
        at_step = read_fields(_AtStep, given, notes, {}, line) if isinstance(given, dict) else _AtStep(assertions=given)
        if at_step.assertions is None and at_step.on_failure is None and given:
            raise BadInput(f"step `{name}` has no `assertions`", line=line, fix="List its checks under that key.")
        for step in named:
            checks[step.id] = (*checks.get(step.id, ()), *_checks(at_step.assertions, notes))
            if at_step.on_failure:
                policies[step.id] = at_step.on_failure
    return checks, policies


def _left_out(names: Sequence[str], steps: Sequence[ChainStep], checks: Mapping[str, Any]) -> tuple[str, ...]:
    left_out = {step.id: step for name in names for step in steps_named(name, steps)}
    for step in left_out.values():
        if not step.optional:
            fix = "Mark it `optional: true`, or let it fail with the policy `skip`."
            raise BadInput(f"step `{step.id}` can't be left out, as it is not optional", fix=fix)
        if checks.get(step.id):
            raise BadInput(f"step `{step.id}` is left out, but has checks", fix="Remove the checks, or keep the step.")
    return tuple(left_out)


def _checks(written: Any, notes: Notes) -> tuple[Check, ...]:
    """Read checks from a list of assertions, from one alone, or from `{assertions: ...}`."""
    if isinstance(written, dict) and [*map(type_name, written)] == ["assertions"]:
        [written] = written.values()
    listed = written if written is None or isinstance(written, list) else [written]
    return skip_unanswerable(read_checks(listed, notes.source), notes)


def _is_unusual(draft: Draft) -> bool:
    """Whether a case may not take the chain through all its steps, and so is a poor one to inject failures into."""
    return isinstance(draft.case, ChainCase) and (draft.case.may_halt or bool(draft.case.without))


def settled(drafts: Sequence[Draft]) -> list[Draft]:
    """A chain's cases, of which one for each set of failure policies is marked to have failures injected."""
    by_id: dict[str, Draft] = {}
    seen = []
    for draft in sorted(drafts, key=_is_unusual):
        assert isinstance(draft.case, ChainCase)
        if draft.case.id in by_id:
            raise draft.refusal("another case has the same id", "Give each its own.")
        by_id[draft.case.id] = replace(
            draft, case=draft.case.model_copy(update={"injects": draft.case.on_failure not in seen})
        )
        seen.append(draft.case.on_failure)
    return [by_id[draft.case.id] for draft in drafts]
