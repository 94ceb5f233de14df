"""The audit that a pass must get through. Code fails what it can prove; only what is left goes to the judge.

The judge gets two questions, one on the skill alone and one on its siblings, so that an edit to a sibling leaves the
first answer good.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from harness.core.grading.evidence import Evidence, Missing
from harness.core.grading.quoting import QUOTING_RULE, quoted, shortened
from harness.core.grading.reply_fields import REASON_WANTED, AnyLetterCase
from harness.core.grading.requests import Question
from harness.core.log.events import Frozen, Verdict
from harness.core.log.snapshot import Snapshot
from harness.core.skill import SKILL_FILE, Skill, parse_skill
from harness.core.text.secrets import MARKER
from harness.quality.rubric.text import skill_material, skill_text

TITLES = {
    "duplicate": "Duplicates no sibling",
    "deprecated_field": "Uses no deprecated field",
    "hard_coded": "Hard-codes no setting",
    "example_output": "Shows real example output",
    "trigger_overlap": "Shares no trigger without a priority",
}
DUPLICATE_SHARE = 0.8
"""The share of their four-word phrases that two bodies must have in common to count as duplicates."""
SIBLINGS_SHOWN = 30
"""How many siblings the judge sees. They are those whose descriptions are most like the skill's."""
SIBLING_CHARS = 2_000

# Spellings that agents silently ignore, each with the field that took its place.
_DEPRECATED = {
    "tools": "allowed-tools",
    "allowed_tools": "allowed-tools",
    "allowedTools": "allowed-tools",
    "user-invokable": "user-invocable",
    "user_invocable": "user-invocable",
    "disable_model_invocation": "disable-model-invocation",
    "argument_hint": "argument-hint",
}
_HOME_FOLDER = re.compile(r"(?<![\w./~}-])(?:/home/|/Users/|[A-Z]:[\\/]+Users[\\/]+)([A-Za-z][\w.-]{0,40})[\\/]")
_NOBODY = re.compile(
    r"(my|your|some|the)?[-_.]?(user|name|user[-_]?name)?\d*|you|me|x+|foo|example|alice|bob|(john|jane)(.?doe)?"
    r"|claude|runner|ubuntu|node|vscode|linuxbrew|shared|public",
    re.IGNORECASE,
)


class AntiPattern(Frozen):
    code: str
    title: str
    verdict: Verdict
    """The verdict, which is `pass` if the skill is free of the anti-pattern."""
    reason: str
    decided_by: Literal["code", "judge"]


class Ruling(Frozen):
    reason: str = Field(description=REASON_WANTED)
    verdict: Annotated[Literal["pass", "fail"], AnyLetterCase]


class OnSkill(Frozen):
    hard_coded: Ruling
    example_output: Ruling


class OnSiblings(Frozen):
    duplicate: Ruling
    trigger_overlap: Ruling


_ON_SKILL = f"""You audit the text of an agent skill. Give the reason for each point, then its verdict.

hard_coded: fail if the skill fixes a value that another user or project would have to change, such as a path, host, \
account or channel, and offers no way to set it. A value in an example, or one that is the skill's subject, is fine.
example_output: pass if the skill shows a concrete example of what it produces, or sends its reader to a listed file \
for one. A description of the output, or a template of placeholders alone, is not an example. Also ask whether the \
example is made up: fail if it is not what following the skill would really give, as when it has filler such as "foo" \
or "lorem ipsum", shows commands, fields or results that the skill's own steps can't produce, or contradicts them.

{QUOTING_RULE}"""
_ON_SIBLINGS = f"""You audit an agent skill against the skills that are installed beside it. An agent picks a skill by \
its description. Give the reason for each point, naming any sibling at fault, then its verdict.

duplicate: fail if a sibling does the same job, so that one of the two could be deleted. A shared topic is fine.
trigger_overlap: fail if one ordinary request would fit both this skill's description and a sibling's, and neither \
skill says which to prefer.

{QUOTING_RULE}"""


def audit_skill(evidence: Evidence, place: str, skill: Snapshot, siblings: Snapshot) -> list[AntiPattern]:
    """One result for each of `TITLES`. `siblings` holds `FOLDER/SKILL.md` for each skill beside this one."""
    parsed = parse_skill(skill)
    others = {
        path.partition("/")[0]: parse_skill(Snapshot(files={SKILL_FILE: file}))
        for path, file in sorted(siblings.files.items())
    }
    by_code = {
        "deprecated_field": _deprecated_field(parsed),
        "hard_coded": _hard_coded(skill_text(skill)),
        "duplicate": _duplicate(parsed, others),
        "trigger_overlap": _same_trigger(parsed, others),
    }
    found = {code: _result(code, ruling, "code") for code, ruling in by_code.items() if ruling}
    material = skill_material(skill)
    judged = _judged(evidence, Question(f"{place}/skill", _ON_SKILL, material, OnSkill))
    if not found.keys() >= OnSiblings.model_fields.keys():
        prompt = "\n\n".join([material, *_sibling_material(parsed, others)])
        judged |= _judged(evidence, Question(f"{place}/siblings", _ON_SIBLINGS, prompt, OnSiblings))
    return [found.get(code) or judged[code] for code in TITLES]


def _judged(evidence: Evidence, question: Question[Any]) -> dict[str, AntiPattern]:
    answer = evidence.ask(question)
    return {
        code: _result(code, answer if isinstance(answer, Missing) else getattr(answer, code), "judge")
        for code in question.reply.model_fields
    }


def _result(code: str, ruling: Ruling | Missing, by: Literal["code", "judge"]) -> AntiPattern:
    verdict: Verdict = "error" if isinstance(ruling, Missing) else ruling.verdict
    return AntiPattern(code=code, title=TITLES[code], verdict=verdict, reason=ruling.reason, decided_by=by)


def _failed(reason: str) -> Ruling:
    return Ruling(reason=reason, verdict="fail")


_ALONE = Ruling(reason="No other skill stands beside it.", verdict="pass")


def _deprecated_field(skill: Skill) -> Ruling:
    if skill.problem:
        return _failed(f"Its fields can't be read. {skill.problem.message} {skill.problem.fix}")
    if old := [name for name in _DEPRECATED if name in skill.fields]:
        return _failed(" ".join(f"Write `{_DEPRECATED[name]}` in place of `{name}`." for name in old))
    return Ruling(reason="Its front matter has none.", verdict="pass")


def _hard_coded(text: str) -> Ruling | None:
    for number, line in enumerate(text.split("\n"), 1):
        if secret := MARKER.search(line):
            return _failed(f"Line {number} holds a credential ({secret[1]}). Read it from the environment.")
        for home in _HOME_FOLDER.finditer(line):
            if not _NOBODY.fullmatch(home[1]):
                return _failed(f"Line {number} names one person's home folder, {home[0]}. Use a relative path or `~`.")
    return None


def _duplicate(skill: Skill, others: Mapping[str, Skill]) -> Ruling | None:
    phrases = _phrases(skill.body, 4)
    for folder, other in others.items():
        if skill.name and skill.name == other.name:
            return _failed(f"The skill in `{folder}` has the same name.")
        if (share := _likeness(phrases, _phrases(other.body, 4))) >= DUPLICATE_SHARE:
            return _failed(f"It shares {share:.0%} of its text with `{folder}`.")
    return None if others else _ALONE


def _same_trigger(skill: Skill, others: Mapping[str, Skill]) -> Ruling | None:
    """Look for a skill with the same description. An agent chooses by description, before it reads any body."""
    words = _words(skill.description)
    for folder, other in others.items():
        if words and words == _words(other.description):
            return _failed(f"`{folder}` has the same description. Say in each when to use it.")
    return None if others else _ALONE


def _sibling_material(skill: Skill, others: Mapping[str, Skill]) -> Iterable[str]:
    words = _phrases(skill.description, 1)
    nearest = sorted(others, key=lambda folder: -_likeness(words, _phrases(others[folder].description, 1)))
    for folder in sorted(nearest[:SIBLINGS_SHOWN]):
        other = others[folder]
        description = shortened(other.description, SIBLING_CHARS)
        text = f"name: {other.name or folder}\ndescription: {description}\n\n{shortened(other.body, SIBLING_CHARS)}"
        yield quoted("sibling", text)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _phrases(text: str, length: int) -> set[Sequence[str]]:
    words = _words(text)
    return set(zip(*(words[start:] for start in range(length)), strict=False))


def _likeness(one: set[Sequence[str]], other: set[Sequence[str]]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0
