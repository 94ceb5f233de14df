"""What code decides about a patch: whether it applies, keeps the skill valid, and stays general."""

import re
from collections.abc import Iterable, Iterator, Sequence

from harness.core.grading.variant import INSTRUCTION_FILES
from harness.core.log.events import Frozen
from harness.core.log.snapshot import File, Snapshot
from harness.core.skill import SKILL_FILE
from harness.core.text.diffs import diff_lines
from harness.core.text.safe import excerpt
from harness.quality.lint.inspect import lint
from harness.quality.lint.result import Policy

CHECKS_FOR_TEXT = ("contains", "file_contains", "regex")
"""The types of check whose value a patch could paste into the skill."""
_COPIED_WORDS = 8


class Edit(Frozen):
    old: str
    """Text that occurs exactly once in SKILL.md. Empty, to add `new` at the end."""
    new: str


class RefusedPatch(Exception):
    """A patch can't be used. The message says why, in words that follow "as"."""


def main_file(skill: Snapshot) -> str:
    """The file that patches are made to: SKILL.md, or an instruction file, whose snapshot has that file's name."""
    return skill.name if skill.name in INSTRUCTION_FILES and skill.name in skill.files else SKILL_FILE


def text_of(skill: Snapshot) -> str:
    return skill.files[main_file(skill)].text


def with_text(skill: Snapshot, text: str) -> Snapshot:
    """The skill with another text in its main file, in the line ends that its author uses."""
    old = skill.files[main_file(skill)]
    content = text.encode().replace(b"\n", b"\r\n") if b"\r\n" in old.content else text.encode()
    return skill.with_files({main_file(skill): File(content, old.executable)})


def diff(before: str, after: str, file: str = SKILL_FILE) -> str:
    return "".join(diff_lines(before, after, f"a/{file}", f"b/{file}"))


def apply_edits(text: str, edits: Sequence[Edit], file: str = SKILL_FILE) -> str:
    edited = text
    for edit in edits:
        old, new = edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n")
        if not old:
            edited = edited.removesuffix("\n") + "\n" + new.removesuffix("\n") + "\n"
        elif (found := edited.count(old)) == 1:
            edited = edited.replace(old, new)
        else:
            raise RefusedPatch(f"it doesn't apply: `{excerpt(old, 60)}` occurs {found} times in {file}, not once")
    if edited.split() == text.split():
        raise RefusedPatch("it changes nothing")
    return edited


def check_front_matter(before: Snapshot, after: Snapshot) -> None:
    """Refuse a patch after which the skill fails a lint check that blocks it."""
    known = {failure.id for failure in lint(before).failures}
    for failure in lint(after).failures:
        if Policy().blocks(failure) and failure.id not in known:
            raise RefusedPatch(f"it breaks the front matter ({failure.id}): {failure.message}")


def check_not_pasted(before: Snapshot, after: Snapshot, answers: Iterable[tuple[str, str]]) -> None:
    """Refuse a patch that adds one of these texts. Each comes after the words that say what it is."""
    if found := first_pasted(before, after, answers):
        what, answer = found
        raise RefusedPatch(f"it pastes an input's answer into the skill: {what} `{excerpt(answer, 60)}`")


def first_pasted(before: Snapshot, after: Snapshot, texts: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
    """The first pair of a label and a text whose text the patch adds, whatever its letter case and punctuation."""
    old, new = plain_words(text_of(before)), plain_words(text_of(after))
    for label, text in texts:
        if (words := plain_words(text)).strip() and words in new and words not in old:
            return label, text
    return None


def plain_words(text: str) -> str:
    """The text's words in lower case, with a space on each side of each, so that `in` matches whole words."""
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def passages(text: str) -> Iterator[str]:
    """Every run of words in the text that is too long to be written again by chance."""
    words = plain_words(text).split()
    return (" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1))
