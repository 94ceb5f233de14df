"""Expectations as people write them for other tools, or for none.

Only what has one plain meaning is given to code. All the rest goes to the judge in its author's words.
"""

import re
from collections.abc import Iterator
from typing import Any

from harness.cases.assertions import BUILT_IN, assertion_type
from harness.cases.checks import make_check, placed, refuse_near_miss, type_name, typed_check, words
from harness.cases.draft import Notes
from harness.cases.model import SKIPPED_CHECK, Check
from harness.core.errors import BadInput
from harness.core.text.patterns import compile_pattern
from harness.core.text.safe import excerpt
from harness.core.validate import line_of

_LIST = re.compile(
    r"assert(ions?)?|expectations?|expect(s|ed)?(_(output|behaviou?r|result|outcome)s?)?|checks|scorers|graders"
    r"|((pass|success|acceptance|grading)_)?criteria"
)
_HINT = re.compile(
    r"expect|assert|criteri|^must|^should|forbid|prohibit|^avoid|^fail_if|^required|anti_pattern|^verif|^validat"
    r"|^rubric$|^ground_truth|^(ideal|reference)_(answer|output|response)"
)
_KINDS = {
    "contains": re.compile(
        r"((must|should|output|expected|response)_)?contains?(_(text|all|keywords|sections))?|has_section|icontains"
    ),
    "contains_any": re.compile(r"((must|should|output|expected|response)_)?i?contains?_any"),
    "not_contains": re.compile(
        r"((must|should|output|expected|response|does)_)?not_(contains?(_text|_any)?|icontains)"
    ),
    "regex": re.compile(r"regexp?|regex_match|matches(_regex)?"),
    "not_regex": re.compile(r"not_(regex|matches)|regex_not_match"),
    "file_exists": re.compile(r"files?_(exists?|created)"),
    "file_absent": re.compile(r"file_(absent|not_exists)"),
}
_PROGRAM_TYPES = ("script", "custom_script", "javascript", "python", "shell", "bash")
"""Checks of these types hold a program, and a judge could only guess what it would return."""
_PROGRAM_KEYS = {"value", "script", "code", "command", "run", "path", "file"}
_OPERANDS = ("value", "values", "pattern", "patterns", "path", "expected", "keywords", "substring", "substrings")
_IGNORE_CASE = {"ignore_case": True, "case_insensitive": True, "case_sensitive": False, "flags": "i"}
_SENTENCES = ("text", "criterion", "criteria", "assertion", "check", "statement", "expectation", "description")
_LABELS = {"id", "name", "type", "category", "kind", "weight", "description", "label", "severity", "passed", "evidence"}
_FILE_EXISTS = re.compile(r"(?:the )?file `([^`]+)` (?:exists|(?:is|was) created)\.?", re.IGNORECASE)
_HAS_TEXT = re.compile(r'(?:the )?(?:output|response|reply) (contains|does not contain) "([^"]+)"\.?', re.IGNORECASE)


def is_expectation(key: str) -> bool:
    return bool(_LIST.fullmatch(key) or _HINT.search(key) or _kind(key))


def _kind(name: str) -> str | None:
    return next((kind for kind, spellings in _KINDS.items() if spellings.fullmatch(name)), None)


def _sentence(text: str) -> Check:
    if found := _FILE_EXISTS.fullmatch(text.strip()):
        return make_check("file_exists", value=found[1])
    if found := _HAS_TEXT.fullmatch(text.strip()):
        return make_check(
            "contains" if found[1].lower() == "contains" else "not_contains", value=found[2], target="output"
        )
    return make_check("judge", value=text.strip())


def _by_code(name: str, operand: Any, *, ignore_case: bool = False) -> list[Check]:
    """Return the code checks that a key or type and its operand plainly mean, or an empty list if there are none."""
    if name == "handles_gracefully" and operand is True:
        return [make_check(name)]
    if name in ("format", "output_format") and str(operand).lower() in ("markdown", "json", "text", "html"):
        return [make_check("format", value=operand, target="output")]
    values, kind = operand if isinstance(operand, list) else [operand], _kind(name)
    if not kind or not values or not all(type(value) in (str, int, float) and str(value) for value in values):
        return []
    if kind.startswith("file"):
        return [make_check(kind, value=value) for value in values]
    ignore_case |= "icontains" in name
    if kind == "contains_any":
        kind, values = "regex", ["|".join(re.escape(str(value)) for value in values)]
    if kind.endswith("regex"):
        flags = "(?i)" if ignore_case else ""
        return [make_check(kind, value=f"{flags}{value}", target="output") for value in values]
    return [make_check(kind, value=value, target="output", ignore_case=ignore_case) for value in values]


def _typed(item: dict[str, Any], notes: Notes) -> list[Check]:
    name = type_name(item["type"])
    fields = {type_name(key): value for key, value in item.items() if key not in _LABELS}
    if fields.keys() & {*_OPERANDS} - {"path"}:
        fields.pop("text", None)  # when a value is given too, `text` is only a label
    if name == "regex" and isinstance(pattern := fields.get("pattern", fields.get("value")), str):
        compile_pattern(pattern)
    if assertion_type(name):
        try:
            return [typed_check(name, {**fields, "weight": item.get("weight", 1)})]
        except BadInput:  # another tool may have a type of the same name
            if item.keys() == {"type"}:
                raise
    if name in _PROGRAM_TYPES and fields.keys() & _PROGRAM_KEYS:
        notes.add("these checks are skipped, as only a `command` check is executed", f"`{name}`")
        reason = f"another tool's `{name}` check is never executed. Write it as a `command` check"
        return [Check(type=SKIPPED_CHECK, args={"reason": reason}, text=excerpt(words(item), 100))]
    ignoring = {key for key, value in _IGNORE_CASE.items() if fields.get(key) == value}
    match [*(fields.keys() - ignoring)]:
        case [key] if key in _OPERANDS and (checks := _by_code(name, fields[key], ignore_case=bool(ignoring))):
            return [check.model_copy(update={"weight": _weight(item)}) for check in checks]
    if not any(key in item for key in _SENTENCES) or "value" in item:
        if not _kind(name):
            refuse_near_miss(name)
        notes.add("the judge decides these types", f"`{name}` (with other fields)" if name in BUILT_IN else f"`{name}`")
    return [_in_words(item)]


def _in_words(item: dict[str, Any]) -> Check:
    key = next((key for key in _SENTENCES if isinstance(item.get(key), str) and item[key].strip()), None)
    name = type_name(item.get("type", ""))
    type_matters = _kind(name) not in (None, "contains") or re.search("not|negat|absen|forbid", name)
    alone = key is not None and not type_matters and item.keys() <= {key, *_LABELS}
    return make_check("judge", value=words(item[key] if key and alone else item), weight=_weight(item))


def _weight(item: dict[str, Any]) -> float:
    return float(item["weight"]) if type(item.get("weight")) in (int, float) and item["weight"] > 0 else 1.0


def note_empty(notes: Notes, *places: str) -> None:
    notes.add("these empty values are not checked (in YAML, text that starts with `#` needs quotes)", *places)


def read_keyed(key: str, value: Any, notes: Notes) -> Iterator[Check]:
    """The checks in one `key: value` of a case, or of its expectations."""
    name = type_name(key)
    if _kind(name) and (value is None or (isinstance(value, list) and None in value)):
        note_empty(notes, f"`{key}`")
        value = [item for item in value or () if item is not None]
    if _LIST.fullmatch(name) and not isinstance(value, bool):
        yield from read_expectations(value, notes)
    elif " " not in key and (checks := _by_code(name, value)):  # `Should contain: a summary` is a sentence
        yield from checks
    elif value != [] or not is_expectation(name):
        yield make_check("judge", value=words({key: value}))


def read_expectations(value: Any, notes: Notes) -> Iterator[Check]:
    """The checks in a sentence, a mapping, or a list of either."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            if item is None and (line := line_of(value, index)):
                note_empty(notes, f"line {line}")
            try:
                yield from read_entry(item, notes)
            except BadInput as error:
                raise placed(error, notes.source, line_of(value, index)) from None
    elif not isinstance(value, dict):
        if value is not None and words(value):
            yield _sentence(words(value))
    elif isinstance(value.get("type"), str):
        yield from _typed(value, notes)
    elif not _is_labelled_sentence(value):
        for key, item in value.items():
            yield from read_keyed(key, item, notes)
    elif any(str(value.get(key) or "").strip() for key in (*_SENTENCES, "name")):
        yield _in_words(value)


def read_entry(item: Any, notes: Notes) -> Iterator[Check]:
    """The checks in one entry of a list. The keys of an entry such as `{id, text, critical}` are one expectation."""
    is_untyped = isinstance(item, dict) and not isinstance(item.get("type"), str)
    if not is_untyped or _is_labelled_sentence(item) or item.keys().isdisjoint(("id", "name", *_SENTENCES)):
        yield from read_expectations(item, notes)
        return
    apart = {key: value for key, value in item.items() if _stands_alone(type_name(key), value)}
    rest = {key: value for key, value in item.items() if key not in apart}
    if not apart or rest.keys() - (_LABELS - {"description"}):
        yield _in_words(rest)
    yield from read_expectations(apart, notes)


def _stands_alone(name: str, value: Any) -> bool:
    return bool(_by_code(name, value) or (_LIST.fullmatch(name) and isinstance(value, list | dict)))


def _is_labelled_sentence(item: dict[str, Any]) -> bool:
    has_sentence = any(isinstance(item[key], str | None) for key in _SENTENCES if key in item)
    outcome = ["expected"] if isinstance(item.get("expected"), bool) else []
    return has_sentence and item.keys() <= {*_SENTENCES, *_LABELS, *outcome}
