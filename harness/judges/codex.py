"""A judge that asks through `codex exec`, with whatever provider and login the user's Codex has.

It runs in an empty home and folder, with no shell, skills, servers or instruction files. Codex has no switch that
removes its last tools, so its script runner is turned off and its sandbox is read-only.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.agents.codex.exec_stream import CodexExec
from harness.agents.codex.runner import QUIET_SETTINGS, write_config
from harness.core.grading.requests import Question
from harness.core.log.events import Event, ModelCalled, RunFinished
from harness.core.system import process
from harness.core.system.workspace import fresh_environment, scratch
from harness.core.text.jsonio import to_json
from harness.judges.content import strict_schema, system_with_schema
from harness.judges.openai_api import openai_service
from harness.judges.program import ProgramJudge

_FLAGS = ("exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only")
_FEATURES_OFF = (
    *("shell_tool", "unified_exec", "code_mode_host", "view_image", "image_generation", "browser_use", "computer_use"),
    *("apps", "plugins", "hooks", "goals", "sleep_tool", "tool_suggest", "unbounded_connection_retries"),
)
_SETTINGS = {
    **QUIET_SETTINGS,
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "agents": {"enabled": False},
    "skills": {"bundled": {"enabled": False}, "include_instructions": False},
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}


@dataclass
class CodexJudge(ProgramJudge):
    command = "codex"
    reader = CodexExec
    name: str = "codex"

    @property
    def service(self) -> str:
        return openai_service(self.login.endpoint)

    def _cost(self, events: Sequence[Event], finished: RunFinished, output: bytes) -> float | None:
        calls = [ModelCalled(model=self.model, usage=finished.usage)] if finished.usage else []
        return self.prices.cost(calls).usd

    def _run(self, question: Question[Any], seconds: float) -> process.Ended:
        with scratch() as root:
            home, folder, system, schema = (root / name for name in ("home", "empty", "system.txt", "schema.json"))
            env = {**fresh_environment(home), **self.login.carry_into(home)}
            folder.mkdir()
            system.write_text(system_with_schema(question), encoding="utf-8")
            schema.write_bytes(to_json(strict_schema(question)))
            own = {"model": self.model, "model_instructions_file": str(system)}
            write_config(home / ".codex", {**self.login.settings, **_SETTINGS, **own})
            captions = [f"Attached image {number}: {one.caption}" for number, one in enumerate(question.images, 1)]
            return process.run(
                [self.program, *_FLAGS, *_image_options(question, root), "--output-schema", str(schema), "-"],
                cwd=folder,
                env=env,
                stdin="\n\n".join([*captions, question.prompt]).encode(errors="replace"),
                timeout_s=seconds,
                cancel=self._cancelled,
            )


def _image_options(question: Question[Any], folder: Path) -> list[str]:
    options = []
    for number, image in enumerate(question.images, 1):
        media_type, data = image.encoded()
        path = folder / f"image-{number}.{media_type.removeprefix('image/')}"
        path.write_bytes(base64.b64decode(data))
        options += ["--image", str(path)]
    return options
