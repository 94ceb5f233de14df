"""A `claude plugin eval` case: a folder with `prompt.md` and `graders/*.md`, or `case.yaml`, or both."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import PurePath
from typing import Any

from harness.agents.mocks import FIXTURE, REFUSAL, parse_mocks
from harness.cases.checks import make_check, placed
from harness.cases.draft import Draft, Input, Notes
from harness.cases.formats.graders import GraderTarget, read_grader
from harness.cases.formats.own import Settings
from harness.cases.model import Check
from harness.core.errors import BadInput
from harness.core.grading.conversation import Conversation
from harness.core.plugin import slash_command
from harness.core.text.jsonio import json_lines, to_json
from harness.core.text.yamlio import front_matter, parse_yaml
from harness.core.validate import line_of, validated

CASE_FILE, PROMPT_FILE = "case.yaml", "prompt.md"
SCAFFOLD = ".scaffold"
"""Where the case's own files are while its set-up script runs, so that the script finds what lies beside it."""
_DEFAULTS = {"max_turns": 10, "timeout_seconds": 300}
_LABELS = {"schema_version", "name", "description", "tags", "plugins", "expected_outcome"}
_SECTIONS = ("execution", "context", "graders")
_READ = {*_SECTIONS, "prompt", "scaffold_script", "add_dirs", *Settings.model_fields}
_READ |= {"history_file", "env", "append_system_prompt"}
_VARIABLE = re.compile(r"EVAL_[A-Z0-9_]*")
_MOCK = re.compile(r"mocks/([^/]+)/(?:([^/]+)\.md|(_tools)\.json)")
_NOT_FIXTURES = (CASE_FILE, PROMPT_FILE, "graders", "mocks")


def is_plugin_case(data: Any) -> bool:
    return isinstance(data, dict) and ("execution" in data or "graders" in data) and "schema_version" in data


def _fields(files: Mapping[str, str], source: PurePath, notes: Notes) -> tuple[dict[str, Any], Any]:
    """Return the case's settings, where `prompt.md` overrides `case.yaml`, and the graders of `case.yaml`."""
    document = parse_yaml(files.get(CASE_FILE, ""), source) or {}
    parts = [document]
    if isinstance(document, dict):
        parts += [document.get("context") or {}, document.get("execution") or {}]
    if not all(isinstance(part, dict) for part in parts) or not isinstance(document.get("graders") or [], list):
        fix = "Write `execution` and `context` as mappings, and `graders` as a list."
        raise BadInput("is not laid out as a case", source=source, line=line_of(document), fix=fix)
    top, body = front_matter(files.get(PROMPT_FILE, ""), source.parent / PROMPT_FILE)
    misplaced = (f"`{key}`" for part in [*parts[1:], top] for key in _SECTIONS if part.get(key))
    notes.add(f"these keys are read only at the top of {CASE_FILE}", *misplaced)
    merged = {key: value for part in [*parts, top] for key, value in part.items() if value is not None}
    return merged | ({"prompt": body.strip()} if body.strip() else {}), document.get("graders") or []


def read_plugin_case(files: Mapping[str, str], source: PurePath, subject: GraderTarget, notes: Notes) -> Draft:
    """Read one case from its folder's `files`, which include the suite's `mocks/`. `source` is its main file."""
    fields, graders = _fields(files, source, notes)
    notes.unused(*(key for key in fields if key not in _LABELS | _READ and fields[key]))
    if not isinstance(prompt := fields.get("prompt"), str) or not prompt.strip():
        raise BadInput("has no prompt", source=source, fix=f"Write one in {PROMPT_FILE}, or as `execution.prompt`.")
    settings = validated(Settings, _DEFAULTS | {k: fields[k] for k in Settings.model_fields if k in fields}, source)
    name = str(fields.get("name") or source.parent.name)
    if not subject.name and slash_command(prompt)[0]:  # a command is no call to the Skill tool, though it loads one
        subject = replace(subject, by_tool_alone=True)
    checks = _checks(graders, files, source, subject, notes)
    folders = fields.get("add_dirs") or []
    inputs = [Input(str(path), str(path)) for path in (folders if isinstance(folders, list) else [folders]) if path]
    prepare = None
    if script := fields.get("scaffold_script"):
        notes.add("a live run executes the set-up script", f"`{script}`")
        fixtures = {path.partition("/")[0] for path in files}.difference(_NOT_FIXTURES)
        fixtures.add(str(script).removeprefix("./"))
        inputs += [Input(path, f"{SCAFFOLD}/{path}") for path in sorted(fixtures)]
        prepare = f'bash "$PWD"/{shlex.quote(f"{SCAFFOLD}/{script}")} && rm -rf {SCAFFOLD}'
    mocks = _mocks(files)
    case = settings.case(
        id=name,
        prompt=prompt,
        conversation=_conversation(fields, files, source),
        env=_variables(fields.get("env") or {}, source),
        checks=[*checks, *_mock_checks(mocks)],
        mocks=mocks,
        prepare=prepare,
    )
    return Draft(case, source, None, inputs)


def _conversation(fields: Mapping[str, Any], files: Mapping[str, str], source: PurePath) -> Conversation:
    history = None
    if named := fields.get("history_file"):
        history = files.get(str(named).removeprefix("./"))
        if history is None:
            fix = "Put the session file there, or correct `history_file`."
            raise BadInput(f"`{named}` is not in the case's folder", source=source, fix=fix)
        list(json_lines(BytesIO(history.encode()), source.parent / str(named)))  # to refuse a broken file now
    return Conversation(history=history, system_prompt=str(fields.get("append_system_prompt") or "") or None)


def _variables(written: Any, source: PurePath) -> dict[str, str]:
    """Read a case's variables. Only some names are allowed, so that a case can't send the login to another endpoint."""
    if not isinstance(written, dict) or not all(_VARIABLE.fullmatch(str(name)) for name in written):
        fix = "Write a mapping whose names start with EVAL_, and pass any other variable on with --env."
        raise BadInput("`env` sets a variable that a case may not set", source=source, fix=fix)
    return {name: value if isinstance(value, str) else to_json(value).decode() for name, value in written.items()}


def _checks(
    listed: Any, files: Mapping[str, str], source: PurePath, subject: GraderTarget, notes: Notes
) -> list[Check]:
    graders = [(written, "", "", source, line_of(listed, index)) for index, written in enumerate(listed)]
    for path in sorted(path for path in files if re.fullmatch(r"graders/[^/]+\.md", path)):
        fields, body = front_matter(files[path], source.parent / path)
        if fields:
            graders.append((fields, body, PurePath(path).stem, source.parent / path, fields.line))
        else:
            notes.add("these files have no front matter, so they are not read as graders", path)
    checks = []
    for written, body, name, file, line in graders:
        match written:
            case {"type": "tool_used", "min": 0} if written.get("max") is None:
                notes.add("these graders can't fail, so they are left out", str(written.get("name", name)))
                continue
        try:
            checks.append(read_grader(written, body, name, subject, files))
        except BadInput as error:
            raise placed(error, file, line) from None
    return checks


def _mocks(files: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each server's mocks. Where one of them includes a file, all the files in the server's folder come along."""
    mocks: dict[str, dict[str, str]] = {}
    for path, text in sorted(files.items()):
        if found := _MOCK.fullmatch(path):
            mocks.setdefault(found[1], {})[found[2] or found[3]] = text
    for server, tools in mocks.items():
        if any("{{file:" in text for text in tools.values()):
            folder = f"mocks/{server}/"
            tools |= {FIXTURE + path[len(folder) :]: text for path, text in files.items() if path.startswith(folder)}
    return mocks


def _mock_checks(mocks: Mapping[str, Mapping[str, str]]) -> list[Check]:
    """A call that a mock refuses fails the run."""
    tools = [tool for server, files in mocks.items() for tool in parse_mocks(server, files)]
    if not any(tool.expect or tool.abort_when for tool in tools):
        return []
    check = make_check("not_regex", value=f'{REFUSAL}(?:[^"\\\\]|\\\\.)*', target="trace")
    return [check.model_copy(update={"text": "every call fits its mock's `expect` and `abort_when`"})]
