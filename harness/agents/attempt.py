"""One attempt at a trial, from an empty folder to a finished run. It needs only plain data and a log to append to.

Whatever happens on the way, the run that it opens is closed, and says why.
"""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from harness.agents.base import Runner, Stage
from harness.agents.cases_folder import SuiteFiles
from harness.agents.claude_code.login import SUBSCRIPTION_TOKEN
from harness.agents.confinement import model_hosts
from harness.agents.costs import priced
from harness.agents.early_end import EarlyEnd
from harness.agents.equipment import Equipment
from harness.agents.installing import Installation, plan_installation
from harness.agents.logins import secrets_in
from harness.agents.mocks import parse_mocks
from harness.agents.options import DEFAULT_MAX_TURNS, DEFAULT_TIMEOUT_S
from harness.agents.played_mocks import PlayedMocks
from harness.agents.players import Player
from harness.agents.preparation import Workspaces, set_up
from harness.agents.prices import Prices
from harness.agents.shell import Shell
from harness.agents.turns import take_turns
from harness.core.engine.judge import Judge
from harness.core.errors import HarnessError
from harness.core.grading.requests import TrialRequest
from harness.core.grading.trial import Trial
from harness.core.log.events import Event, RunFinished, SnapshotStored, TrialStarted
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.system.environment import Access, Environment, Host
from harness.core.system.files import log_files
from harness.core.system.process import own_program
from harness.core.system.workspace import Watch, fresh_environment, scratch
from harness.core.text.jsonio import to_json
from harness.core.text.secrets import Masker
from harness.documents.recording import document_events
from harness.transcripts.fields import INTERRUPTED

MEMORY_SERVER = "loom"


class MemoryStore(Protocol):
    """A namespace that lives elsewhere, in place of the embedded one."""

    @property
    def server(self) -> Mapping[str, Any]:
        """The store's MCP server, in the form of an entry of an `mcp.json`."""

    def fresh_name(self, base: str) -> str: ...

    def read_back(self, namespace: str) -> Iterable[Event]:
        """Read what the agent left in the namespace."""


@dataclass(frozen=True)
class Attempt:
    started: TrialStarted
    request: TrialRequest
    """The request has its secrets put back, and the agent's own settings filled in."""
    runner: Runner
    equipment: Equipment
    prices: Prices
    memory: MemoryStore | None = None
    folder: Path | None = None
    """A real folder to work in, in place of a copy of the request's files."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """The credentials in the request, which a masker in another process has yet to learn."""
    environment: Environment = field(default_factory=Host)
    suite: SuiteFiles = field(default_factory=SuiteFiles)
    workspaces: Workspaces = field(default_factory=Workspaces)
    judge: Judge | None = None
    """Who plays the user and the mocks, if the request has any for a model to play."""


def run_attempt(attempt: Attempt, log: Log, cancel: threading.Event) -> str:
    """Make one attempt, and return the id of its finished run."""
    steps = _Steps(attempt, log, cancel)
    try:
        with scratch() as root, steps.services:
            steps.take(root)
    except (OSError, HarnessError) as error:
        steps.fail(str(error))
    except Exception as error:
        steps.fail(f"the runner broke down: {error!r}")
        raise
    finally:
        steps.emit([steps.ending])
    return steps.run_id


class _Steps:
    def __init__(self, attempt: Attempt, log: Log, cancel: threading.Event) -> None:
        self.attempt, self.request, self.log, self.cancel = attempt, attempt.request, log, cancel
        self.environment = attempt.environment
        self.shell = Shell(attempt.environment, attempt.suite, cancel)
        self.services = ExitStack()
        """What runs beside the agent, and ends with the attempt."""
        self.login = attempt.runner.login()
        proxies = [value for name, value in os.environ.items() if name.lower().endswith("_proxy")]
        remote = secrets_in([proxies, attempt.memory and attempt.memory.server])
        self.secrets = {*attempt.secrets, *attempt.equipment.secrets, *self.login.secrets, *remote}
        log.masker.add(*self.secrets)
        self.run_id = log.start(attempt.started)
        self.ending = INTERRUPTED
        self.player = Player(attempt.judge, self.emit, cancel, attempt.request.source)
        self.played_mocks = PlayedMocks(self.player)

    def fail(self, reason: str) -> None:
        """Mark the run as failed, and keep the record of what the agent spent."""
        self.ending = self.ending.model_copy(update={"status": "failed", "reason": reason})

    def emit(self, events: Sequence[Event]) -> None:
        if events:
            self.log.append(self.run_id, *events)

    def take(self, root: Path) -> None:
        attempt, request = self.attempt, self.request
        stage = self.set_stage(root)
        given = self.fill_workspace(stage.workspace)
        if self.cancel.is_set():
            return
        watch = self.watch(stage.workspace, given)
        early = EarlyEnd(stage, request.ends_once_fired, lambda: Trial(self.log.read(self.run_id)))
        self.ending = take_turns(attempt.runner, early.stage, self.player, lambda: self.changes_so_far(watch))
        self.ending = self.with_cost(early.ending(self.ending), stage)
        if self.environment.confines and self.ending.status == "completed" and not stage.launched.is_set():
            reason = "the runner did not start its agent through the stage, so the sandbox did not confine it"
            self.ending = self.ending.model_copy(update={"status": "failed", "reason": reason, "fault": "lasting"})
        if self.played_mocks.failure and self.ending.status != "interrupted":
            self.fail(str(self.played_mocks.failure))
        outputs, removed = watch.changes()
        self.emit([self.log.put_snapshot(outputs, "output", removed), *document_events(self.log, outputs, "output")])
        if self.ending.status not in ("completed", "max_turns", "timeout"):
            return
        if attempt.memory and request.namespace:
            self.emit(list(attempt.memory.read_back(request.namespace)))
        for command in dict.fromkeys(request.commands):
            if ran := self.shell.run(command, stage.workspace):
                self.emit([ran])

    def changes_so_far(self, watch: Watch) -> SnapshotStored:
        outputs, removed = watch.changes()
        self.emit(document_events(self.log, outputs, "output"))
        return self.log.put_snapshot(outputs, "output", removed)

    def watch(self, workspace: Path, holds: Snapshot) -> Watch:
        """Watch the workspace for changes. In a real folder, the log and files that git ignores don't count."""
        own = log_files(self.log.path)
        return self.environment.watch(workspace, holds, keep_ignored=not self.attempt.folder, leave_out=own)

    def set_stage(self, root: Path) -> Stage:
        request, equipment = self.request, self.attempt.equipment
        home, workspace, variant = root / "home", self.attempt.folder or root / "workspace", request.variant
        installation = plan_installation(variant, equipment, root)
        plugin = installation.folder
        if installation.surroundings:
            self.environment.put(installation.surrounding_files, installation.surroundings)
        if installation.contents.snapshot.files:
            self.environment.put(installation.contents.snapshot, plugin)
        env = {**fresh_environment(home), **request.env, **equipment.env}
        return Stage(
            prompt=request.prompt,
            model=request.model,
            max_turns=request.max_turns or DEFAULT_MAX_TURNS,
            timeout_s=request.timeout_s or DEFAULT_TIMEOUT_S,
            tools=request.tools,
            root=root,
            home=home,
            workspace=workspace,
            plugin=plugin,
            skill=installation.skill,
            surroundings=installation.surroundings,
            contents=installation.contents,
            conversation=request.conversation,
            instructions=variant.files.name if variant.files and variant.kind == "instructions" else None,
            servers=self.servers(root, installation, env),
            env={**env, **self.login.carry_into(home), **equipment.env},
            login=self.login,
            emit=self.emit,
            cancel=self.cancel,
            environment=self.environment,
            access=Access([home, workspace, plugin], [root], model_hosts(self.attempt.started.runner, self.login)),
        )

    def servers(self, root: Path, installation: Installation, env: Mapping[str, str]) -> dict[str, Mapping[str, Any]]:
        servers = dict(self.attempt.equipment.servers)
        if self.request.namespace and self.attempt.memory:
            servers[MEMORY_SERVER] = self.attempt.memory.server
        elif self.request.namespace and not servers:
            db = str(self.log.path.absolute())
            # The server appends by itself, so it must know each secret that the agent could hand it.
            # It is not handed those that it knows by their form, as it does a subscription's token.
            unknown = (secret for secret in self.secrets if Masker().mask(secret) == secret)
            to_mask = {f"HARNESS_SECRET_{number}": secret for number, secret in enumerate(unknown)}
            server = _own_server("harness", "memory", "serve", "--db", db, "--run", self.run_id) | {"env": to_mask}
            servers[MEMORY_SERVER] = self.services.enter_context(self.environment.connect(server, root))
        servers |= installation.servers(env)
        for number, (name, files) in enumerate(self.request.mocks.items()):
            servers[installation.server_name(name)] = self.mock_server(name, files, root / f"mocks-{number}")
        return servers

    def mock_server(self, name: str, files: Mapping[str, str], stem: Path) -> Mapping[str, Any]:
        tools, listing, socket = parse_mocks(name, files), stem.with_suffix(".json"), stem.with_suffix(".sock")
        listing.write_bytes(to_json([tool.model_dump() for tool in tools]))
        server = _own_server("harness.agents.mock_server", str(listing), str(socket))
        if all(tool.type == "fixed" for tool in tools):
            return server
        self.services.enter_context(self.played_mocks.serving(name, tools, socket))
        return self.services.enter_context(self.environment.connect(server, stem.parent))

    def fill_workspace(self, workspace: Path) -> Snapshot:
        """Record the trial's inputs, and return the files that the agent starts with, once set-up has run."""
        request, equipment, put = self.request, self.attempt.equipment, self.log.put_snapshot
        if not self.attempt.folder:
            workspaces = self.attempt.workspaces
            given, stored = workspaces.make(workspace, request.files, request.prepare, self.shell, self.log)
        elif request.prepare:
            given = set_up(request.prepare, workspace, request.files, self.shell, self.watch(workspace, request.files))
            stored = put(given, "input")
        else:
            given, stored = request.files, put(Snapshot(request.files.name, request.files.files), "input")
        skill = [put(request.skill, "skill")] if request.skill else []
        self.emit(
            [
                *skill,
                stored,
                *(put(other) for other in (*equipment.skills, equipment.plugin, request.variant.plugin) if other),
            ]
        )
        self.emit(document_events(self.log, given, "input"))
        return given

    def with_cost(self, ending: RunFinished, stage: Stage) -> RunFinished:
        """A re-execution costs nothing. It keeps its source's tokens, which its replies would take again."""
        if source := self.request.source:
            return ending.model_copy(update={"usage": source.usage, "cost_usd": 0.0})
        return priced(ending, self.log.read(self.run_id), stage.totals, self.attempt.prices)


def _own_server(module: str, *arguments: str) -> dict[str, Any]:
    """Claude Code hands its own variables to each server, and no program of ours may get a subscription's token."""
    env_program, *rest = own_program(module, *arguments)
    return {"command": env_program, "args": ["-u", SUBSCRIPTION_TOKEN, *rest]}
