"""Runs command checks on a trial that has already finished, in its workspace made again from the log."""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.agents.cases_folder import Setup, SuiteFiles
from harness.agents.preparation import Workspaces
from harness.agents.secrets import revealed
from harness.agents.shell import Shell
from harness.core.engine.job import Job
from harness.core.errors import HarnessError
from harness.core.grading.requests import CommandRequest
from harness.core.grading.trial import Trial
from harness.core.log.events import SnapshotStored
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.system.workspace import scratch


def run_checks(job: Job, requests: Sequence[CommandRequest], shell: Shell, workspaces: Workspaces) -> None:
    """Run one trial's commands in one copy of its workspace, as they would have run after the agent."""
    trial, waiting = requests[0].trial, list(requests)
    with scratch() as root:
        try:
            _restore(trial, root / "workspace", shell, workspaces, job.log)
            while waiting:
                if ran := shell.run(job.log.masker.reveal(waiting[0].command), root / "workspace"):
                    job.append(ran.model_copy(update={"trial": trial.id}))
                else:
                    job.decline_if_exhausted(waiting[0].place)
                del waiting[0]
        except (OSError, HarnessError) as error:
            for request in waiting:
                job.decline(request.place, str(error))


def why_not_restorable(trial: Trial, suite: SuiteFiles) -> str | None:
    """What keeps a trial's workspace from being made again as the agent left it."""
    roles = ("output",) if _setup_of(trial, suite) else ("input", "output")
    stored = [event for event in trial.run.all(SnapshotStored) if event.role in roles]
    if not any(event.role == "output" for event in stored):
        return "its files were not recorded"
    return next((f"{path} was not recorded, as {why}" for one in stored for path, why in one.omitted.items()), None)


def _setup_of(trial: Trial, suite: SuiteFiles) -> Setup | None:
    """Today's set-up of the trial's case, where the trial had the same. A log never supplies the command."""
    setup = suite.setups.get(trial.started.name)
    return setup if setup and setup.command == trial.started.setup.get("prepare") else None


def _restore(trial: Trial, workspace: Path, shell: Shell, workspaces: Workspaces, log: Log) -> None:
    """Set-up runs again first, since the log has only the names of what it put in `node_modules` or `.git`."""
    if (obstacle := why_not_restorable(trial, shell.suite)) or trial.workspace is None:
        raise HarnessError(f"the run's workspace can't be made again: {obstacle}")
    files = dict(trial.workspace.files)
    if setup := _setup_of(trial, shell.suite):
        prepared, _ = workspaces.make(workspace, setup.files, setup.command, shell, log)
        *_, output = (stored for stored in trial.run.all(SnapshotStored) if stored.role == "output")
        _remove((prepared.files.keys() - files.keys()) | (prepared.omitted.keys() & output.removed), workspace)
        # What set-up made with the workspace's path in it is right as it is now, and wrong as it was recorded.
        for path, file in prepared.files.items():
            if os.fsencode(workspace) in file.content and files.get(path) == trial.inputs.files.get(path):
                files.pop(path, None)
    shell.environment.put(revealed(log, Snapshot(files=files), trial.run), workspace)
    for path in trial.workspace.listed:
        if path.endswith("/") and _is_within(workspace / path, workspace):
            (workspace / path).mkdir(parents=True, exist_ok=True)


def _remove(paths: Iterable[str], workspace: Path) -> None:
    """Remove files and folders, and then the folders that this leaves empty."""
    for path in paths:
        target = workspace / path
        if not _is_within(target.parent, workspace):
            continue
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        else:
            target.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (workspace / folder).rmdir()


def _is_within(path: Path, workspace: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(workspace)
