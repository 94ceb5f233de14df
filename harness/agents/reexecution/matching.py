"""Decides whether two runs showed their model the same text, once paths, times and ids are set aside."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import zip_longest
from pathlib import PurePosixPath

from harness.core.log.events import RepliedCall
from harness.core.text.jsonio import to_json

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?"
_VARYING = {
    # A handle is a name that the model may copy into a later call.
    "handle": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=agentId: )\w+|(?<=tool-results/)\w+"
    r"|(?<=session ID )\d+|(?<=cell ID )\w+|(?<=/)tmp(?:\.\w{10}|[a-z0-9_]{8})\b",
    "listing": rf"(?m:(?<=^[-dl][-rwxsStT]{{9}})[@+.]? +\d+ +\S+ +\S+ +(?=\d+ {_MONTH})|^total \d+$)",
    "day": rf"\b\d{{4}}-\d\d-\d\d(?:[T ]{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d)?)?|\b[12]\d{{9}}(?:\d{{3}}|\.\d+)?\b",
    "time": rf"\b(?:\w{{3}} )?{_MONTH} +\d\d? {_CLOCK}(?: [A-Z]{{2,5}})*(?: \d{{4}}(?: [+-]\d{{4}})?)?"
    rf"|\b{_MONTH} +\d\d?  \d{{4}}|\b\d\d:\d\d:\d\d\b",
    "duration": r"\b(?:\d+m)?\d+\.\d+ ?(?:s|secs?|seconds)\b|\b\d+(?:\.\d+)? ?ms\b",
}
_COMMIT = r"\b(?:[0-9a-f]{40}|[0-9a-f]{7})\b"
_TOKENS = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _VARYING.items()))
_TOKENS_OF_GIT = re.compile(f"{_TOKENS.pattern}|(?P<commit>{_COMMIT})")
_RUNS_GIT = re.compile(r"\bgit ")
_UNORDERED = re.compile(r"^(?:Glob|Grep) |\b(?:rg|fd|find|grep -\w*[rR]\w*) ")
"""Calls that list files in the order of their times or of the disk, which no copy of a folder keeps."""
_TIME_ZONES = timedelta(days=1)


class Matcher:
    def __init__(
        self, old_workspace: str | None, new_workspace: str, recorded: date, mask: Callable[[str], str]
    ) -> None:
        """`recorded` is the day of the old run, whose text has been through `mask`."""
        self._recorded, self._mask = recorded, mask
        self._renamed: dict[str, str] = {}
        """The new run's name for each folder and handle of the old one."""
        if old_workspace:
            old, new = (str(PurePosixPath(path).parent) for path in (old_workspace, new_workspace))
            # Claude Code also spells a folder with a dash for each character that is not a letter or a digit.
            self._renamed = {old: new, re.sub(r"[\W_]", "-", old): re.sub(r"[\W_]", "-", new)} if old != "/" else {}

    def translate(self, text: str) -> str:
        """The old run's text with the new run's folders and handles."""
        if not self._renamed:
            return text
        names = "|".join(map(re.escape, sorted(self._renamed, key=len, reverse=True)))
        return re.sub(rf"(?:{names})(?![A-Za-z0-9])", self._rename, text)

    def _rename(self, found: re.Match[str]) -> str:
        is_inside_a_word = found[0][0].isalnum() and found.string[found.start() - 1 : found.start()].isalnum()
        return found[0] if is_inside_a_word else self._renamed[found[0]]

    def difference(self, call: RepliedCall, old: str, new: str) -> tuple[str, str] | None:
        """What a call gave in the two runs, each from the first line that differs. None if there is no such line."""
        described = f"{call.name} {to_json(call.input).decode()}"
        old_lines, new_lines = (text.strip().splitlines() for text in (self.translate(old), self._mask(new)))
        if _UNORDERED.search(described):
            old_lines, new_lines = sorted(old_lines), sorted(new_lines)
        tokens = _TOKENS_OF_GIT if _RUNS_GIT.search(described) else _TOKENS
        for number, (before, after) in enumerate(zip_longest(old_lines, new_lines)):
            if before != after and (before is None or after is None or not self._pair(before, after, tokens)):
                return "\n".join(old_lines[number:]), "\n".join(new_lines[number:])
        return None

    def _pair(self, old: str, new: str, tokens: re.Pattern[str]) -> bool:
        """Whether two lines differ only in what may vary. If so, their handles are paired for later calls."""
        if tokens.sub("\0", old) != tokens.sub("\0", new):
            return False
        pairs = zip(tokens.finditer(old), tokens.finditer(new), strict=False)
        changed = [(before, after) for before, after in pairs if before[0] != after[0]]
        if not all(before.lastgroup == after.lastgroup and self._may_vary(before) for before, after in changed):
            return False
        self._renamed |= {before[0]: after[0] for before, after in changed if before.lastgroup in ("handle", "commit")}
        return True

    def _may_vary(self, token: re.Match[str]) -> bool:
        """A date may vary only if it is that of the old run. Any other is data, such as the date of a release."""
        if token.lastgroup != "day":
            return True
        with suppress(ValueError):
            start = token[0][:10]
            day = datetime.fromtimestamp(int(start), UTC).date() if start.isdigit() else date.fromisoformat(start)
            return abs(day - self._recorded) <= _TIME_ZONES
        return False
