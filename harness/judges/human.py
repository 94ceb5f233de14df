"""A person as the judge. They see what a model would, and fill in the same reply, field by field."""

import select
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

from harness.core.engine.judge import HUMAN, Reply
from harness.core.grading.requests import Question
from harness.core.text.jsonio import to_json
from harness.core.text.safe import printable, well_formed

_YES_OR_NO = {"yes": True, "no": False}


@dataclass
class HumanJudge:
    name: str = HUMAN
    model: None = None
    service: str | None = None
    parallel: int = 1

    def cancel(self) -> None:
        """Do nothing, since a person is asked on the main thread, which Ctrl-C interrupts by itself."""

    def answer(self, question: Question[Any], seconds: float | None) -> Reply:
        _say(f"\n--- For the {question.role}: {question.place} ---\n\n{question.system}\n\n{question.prompt}\n\n")
        if question.images:
            _say("A terminal can't show the attached images. `harness report --serve` does, and takes labels.\n")
        _say("Type no JSON: answer one field at a time.\n")
        schema = question.reply.model_json_schema()
        length = question.context if isinstance(question.context, int) else None
        form = _Form(schema.get("$defs", {}), length, None if seconds is None else time.monotonic() + seconds)
        try:
            while True:
                text = to_json(form.value("", schema)).decode()
                if not (problem := why_unreadable(question, text)):
                    return Reply(text)
                _say(f"That can't be used: {problem}. Please start again.\n")
        except EOFError:
            return Reply(error="the input ended before a person had answered", permanent=True)
        except UnicodeDecodeError:
            return Reply(error="the input is not text in the terminal's encoding", permanent=True)
        except TimeoutError:
            return Reply(error="the time ran out before a person had answered", permanent=True)


def why_unreadable(question: Question[Any], text: str) -> str | None:
    parsed = question.parse(question.answered(HUMAN, reply=text))
    return parsed if isinstance(parsed, str) else None


def _say(text: str) -> None:
    print(printable(text), end="", file=sys.stderr, flush=True)


@dataclass(frozen=True)
class _Form:
    """Asks for a value of a JSON Schema."""

    definitions: Mapping[str, Any]
    length: int | None
    """The length of the reply's list, if the question fixes it."""
    deadline: float | None

    def value(self, name: str, schema: Mapping[str, Any], position: int | None = None) -> Any:
        """Ask for one value. An item's field `number` is filled in from its `position`, so nobody has to type it."""
        match schema:
            case {"$ref": reference}:
                return self.value(name, self.definitions[reference.rpartition("/")[2]], position)
            case {"anyOf": [wanted, *_]}:
                return self.value(name, wanted) if self._choice(f"Give {name}?", _YES_OR_NO) else None
            case {"properties": fields}:
                return {
                    key: position if position and key == "number" else self.value(f"{name} {key}".strip(), field)
                    for key, field in fields.items()
                }
            case {"items": item}:
                return [self.value(f"{name} {number}", item, number) for number in self._positions(name)]
            case {"enum": values}:
                return self._choice(name, {str(value).lower(): value for value in values})
            case {"type": "boolean"}:
                return self._choice(name, _YES_OR_NO)
            case {"type": "number" | "integer"}:
                return self._number(name, schema)
        return self._line(name)

    def _positions(self, name: str) -> Iterable[int]:
        if self.length is not None:
            return range(1, self.length + 1)
        return takewhile(lambda number: self._choice(f"Add {name} {number}?", _YES_OR_NO), count(1))

    def _choice(self, name: str, choices: Mapping[str, Any]) -> Any:
        """Ask for a choice, which may be abbreviated. There is no default, since a verdict has to be explicit."""
        while True:
            typed = self._line(f"{name} ({'/'.join(choices)})").lower()
            fitting = [typed] if typed in choices else [word for word in choices if typed and word.startswith(typed)]
            if len(fitting) == 1:
                return choices[fitting[0]]

    def _number(self, name: str, schema: Mapping[str, Any]) -> float:
        least, most = schema.get("minimum", -sys.maxsize), schema.get("maximum", sys.maxsize)
        hint = f"{least:g} to {most:g}" if {"minimum", "maximum"} <= schema.keys() else "a number"
        while True:
            typed = self._line(f"{name} ({hint})")
            with suppress(ValueError):
                number = int(typed) if schema["type"] == "integer" else float(typed)
                if least <= number <= most:
                    return number

    def _line(self, label: str) -> str:
        _say(f"{label}: ")
        if not sys.stdin:  # it was closed before the command started
            raise EOFError
        if self.deadline is not None and sys.stdin.isatty():
            typed, _, _ = select.select([sys.stdin], [], [], max(0, self.deadline - time.monotonic()))
            if not typed:
                raise TimeoutError
        if not (line := sys.stdin.readline()):
            raise EOFError
        return well_formed(line).strip()
