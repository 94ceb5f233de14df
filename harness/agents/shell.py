"""A case's own commands. They run in the workspace, with an empty home and no credentials."""

import threading
from dataclasses import dataclass
from pathlib import Path

from harness.agents import cases_folder
from harness.agents.cases_folder import SuiteFiles
from harness.core.errors import HarnessError
from harness.core.log.events import CommandRan
from harness.core.system import process
from harness.core.system.environment import Access, Environment, Launch
from harness.core.system.workspace import fresh_environment, scratch
from harness.core.text import limits
from harness.core.text.shell import failing_on_any_line

COMMAND_SECONDS = 600.0
_OUTPUT_BYTES = 16_384
_SHELL = ("/bin/sh", "-c", 'exec 2>&1; eval "$(cat)"')  # a script can be longer than an argument


@dataclass(frozen=True)
class Shell:
    environment: Environment
    suite: SuiteFiles
    cancel: threading.Event

    def run(self, command: str, workspace: Path) -> CommandRan | None:
        """Run a command in the workspace. Return None if it was cancelled, which says nothing about the command."""
        if self.cancel.is_set():
            return None
        script, folder_digest = cases_folder.unstamped(command)
        output = bytearray()

        def keep_last_lines(line: bytes) -> None:
            output.extend(line + b"\n")
            if len(output) > _OUTPUT_BYTES:
                del output[: output.find(b"\n", -_OUTPUT_BYTES) + 1]

        with scratch() as root:
            env = {**fresh_environment(root / "home"), "GIT_CEILING_DIRECTORIES": str(workspace.parent)}
            if folder_digest:
                env[cases_folder.VARIABLE] = str(self._copy_cases(folder_digest, root / "cases"))
            access = Access(writable=[workspace, root / "home"], readable=[root])
            with self.environment.launch(Launch(_SHELL, workspace, env), access) as launch:
                ended = process.run(
                    launch.argv,
                    stdin=failing_on_any_line(script).encode(errors="replace"),
                    cwd=launch.cwd,
                    env=launch.env,
                    timeout_s=COMMAND_SECONDS,
                    on_line=keep_last_lines,
                    cancel=self.cancel,
                    limit=limits.JSON_BYTES,
                )
        if ended.stopped == "cancelled":
            return None
        exit_code = None if ended.stopped else ended.exit_code
        return CommandRan(command=command, exit_code=exit_code, output=output.decode(errors="replace"))

    def _copy_cases(self, digest: str, folder: Path) -> Path:
        """Each command gets a copy of its own, so even one that is not confined can't change what the next sees."""
        if digest not in self.suite.folders:
            raise HarnessError(f"the files that the command needs in {cases_folder.VARIABLE} are not available")
        self.environment.put(self.suite.folders[digest], folder)
        for path in (folder, *folder.rglob("*")):
            path.chmod(path.stat().st_mode & ~0o222)
        return folder
