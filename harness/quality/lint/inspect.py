"""The static checks: a pure function of a snapshot. They import no pydantic, so that `lint` starts quickly."""

from collections.abc import Sequence

from harness.core.log.snapshot import Snapshot
from harness.core.skill import Problem, Skill
from harness.quality.lint.advice import ADVICE
from harness.quality.lint.checks import BY_ID, CHECKS, SPEC_CHECKS
from harness.quality.lint.fields import NO_DESCRIPTION, NO_NAME
from harness.quality.lint.result import LintFinding, LintResult, checks_to_run, score
from harness.quality.lint.subject import LintSubject

__all__ = ["RULE_IDS", "LintFinding", "LintResult", "lint"]

RULE_IDS = (*BY_ID, *(advice.id for advice in ADVICE))
_UNUSABLE = Problem("The front matter can't be read, so this can't hold.", "Fix the front matter first.")


def _ignored_by(skill: Skill) -> list[str]:
    """The ids that the skill's own `metadata` turns off, as in `lint-ignore: content.has-examples, broken-link`."""
    metadata = skill.fields.get("metadata")
    listed = metadata.get("lint-ignore") if isinstance(metadata, dict) else None
    return listed.lower().replace(",", " ").split() if isinstance(listed, str) else []


def lint(snapshot: Snapshot, *, spec_only: bool = False, ignore: Sequence[str] = ()) -> LintResult:
    subject = LintSubject(snapshot)
    skill = subject.skill
    checks = SPEC_CHECKS if spec_only else CHECKS

    def finding(rule_id: str, problem: Problem, *, secondary: bool = False) -> LintFinding:
        return LintFinding(rule_id, problem.message, problem.fix, problem.file or skill.file, problem.line, secondary)

    failures = []
    said = {_UNUSABLE, NO_NAME, NO_DESCRIPTION}
    for check in checks:
        problem = _UNUSABLE if skill.problem and check.needs_front_matter else check.find(subject)
        if problem:
            no_text = skill.problem is not None and not skill.text and check.dimension == "content"
            failures.append(finding(check.id, problem, secondary=problem in said or (no_text and not problem.file)))
            said.add(problem)
    ignored = tuple(sorted({*ignore, *_ignored_by(skill)}))
    counted = tuple(failure for failure in failures if failure.id not in ignored)
    heeded = (advice for advice in ADVICE if advice.id not in ignored)
    return LintResult(
        name=None if skill.problem else skill.name,
        score=score(checks_to_run(spec_only, ignored), frozenset(failure.id for failure in counted)),
        failures=counted,
        advice=tuple(finding(advice.id, problem) for advice in heeded for problem in advice.problems(subject)),
        spec_only=spec_only,
        ignored=ignored,
        ignored_error=any(BY_ID[failure.id].severity == "error" for failure in failures if failure.id in ignored),
    )
