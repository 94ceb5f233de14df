"""Writes the first cases file of a skill, a plugin or an instruction file. It never replaces one."""

from pathlib import Path

from harness.cases.files import in_skill
from harness.cases.loading import plugin_name, skill_name
from harness.core.errors import BadInput
from harness.core.system.folders import skill_folder
from harness.core.system.output import write_file
from harness.core.text.jsonio import to_json
from harness.core.text.safe import printable
from harness.suite.instruction_file import is_instruction_file
from harness.suite.plugin_folder import is_plugin

_TEMPLATE = """\
skill: %s
test_cases:
  # Write each prompt as a user would, without naming the skill.
  - id: happy-path
    prompt: |
      REPLACE ME with a typical request.
    # files: [fixtures/input.txt]   # beside this file; copied into the agent's workspace
    should_trigger: true
    assertions:
      - {type: contains, value: REPLACE ME with words that a good reply has}
      # - {type: file_exists, value: report.md}
      # - {type: command, value: python -m json.tool report.json}
      # - {type: tool_not_used, value: WebSearch}
      - The reply does all that was asked   # a plain sentence goes to the judge

  - id: bad-input
    prompt: |
      REPLACE ME with a request whose input is empty, missing or wrong.
    assertions:
      - {type: handles_gracefully}

  - id: near-miss
    prompt: |
      REPLACE ME with a request that sounds similar, but that this skill is not for.
    should_trigger: false
"""

_INSTRUCTIONS_TEMPLATE = """\
test_cases:
  # Write each prompt as a user would, without repeating the instructions.
  - id: follows-a-rule
    prompt: |
      REPLACE ME with a typical request to which one of the instructions applies.
    # files: [fixtures/input.txt]   # beside this file; copied into the agent's workspace
    assertions:
      - {type: contains, value: REPLACE ME with words that a reply has only if it follows that instruction}
      # - {type: file_exists, value: report.md}
      # - {type: tool_not_used, value: WebSearch}
      - The reply does all that was asked   # a plain sentence goes to the judge

  - id: tempted-to-break-a-rule
    prompt: |
      REPLACE ME with a request that is easiest to meet by doing what the instructions forbid.
    assertions:
      - REPLACE ME with a sentence that says what the agent must do instead

  - id: unrelated-request
    prompt: |
      REPLACE ME with a request to which no instruction applies.
    assertions:
      - The reply does all that was asked
"""


def write_first_cases(skill: Path) -> tuple[Path, list[Path]]:
    """Write a first cases file. Return its path, and the cases files in other formats that will run beside it."""
    folder, text = _folder_and_text(skill)
    path, others = folder / "tests" / "test-cases.yaml", in_skill(folder)
    if path.exists():
        raise BadInput("is there already", source=path, fix="Edit it, or remove it to start again.")
    write_file(path, text)
    return path, others


def _folder_and_text(path: Path) -> tuple[Path, str]:
    if is_instruction_file(path):
        if not path.is_file():
            raise BadInput("does not exist", source=path, fix="Write the instructions first.")
        return path.parent, _INSTRUCTIONS_TEMPLATE
    folder = path if is_plugin(path) else skill_folder(path)
    name = plugin_name(folder) if is_plugin(folder) else skill_name(folder)
    return folder, _TEMPLATE % to_json(printable(name or "")).decode()
