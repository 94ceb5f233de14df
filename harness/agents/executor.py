"""Fills a plan's places with live trials: several at once, within the budget, and none paid for twice."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from harness.agents.attempt import Attempt, MemoryStore, run_attempt
from harness.agents.base import Runner
from harness.agents.cases_folder import SuiteFiles
from harness.agents.claude_code.login import SUBSCRIPTION_TOKEN
from harness.agents.confinement import make_environment
from harness.agents.equipment import load_equipment
from harness.agents.grants import granted_by_checks, granted_by_options, granted_by_requests, notice
from harness.agents.options import DEFAULT_JOBS, DEFAULT_MAX_TURNS, DEFAULT_TIMEOUT_S, AgentOptions
from harness.agents.players import check_player, needs_player
from harness.agents.pool import Pool, ending_on_signals
from harness.agents.preparation import Workspaces
from harness.agents.prices import Prices
from harness.agents.rechecking import run_checks
from harness.agents.reexecution.runner import Reexecution, check_equipment, recorded_settings, source_run
from harness.agents.reuse import adopt, left_over_trials, reuse, stored_trials
from harness.agents.secrets import revealed_request
from harness.agents.shell import Shell
from harness.agents.table import make_runner
from harness.core.engine.job import Job
from harness.core.engine.judge import identity
from harness.core.errors import BadInput, HarnessError
from harness.core.grading.requests import CommandRequest, TrialRequest
from harness.core.grading.trial import Trial
from harness.core.log.events import TrialStarted
from harness.core.log.store import Log
from harness.core.text.jsonio import digest
from harness.core.text.secrets import map_strings

if TYPE_CHECKING:
    from harness.agents.cluster import Cluster

PAUSES_S = (1.0, 2.0)
"""Before each further attempt at a place that met a transient fault."""
OUTAGE = 3
"""This many places in a row that use up their attempts make a transient fault a permanent one."""


def _routing(runner: Runner) -> dict[str, str]:
    """Digests of the variables that come with a login and choose the model that answers, or its server."""
    has_endpoint = "endpoint" in runner.conditions()
    endings = ("_MODEL",) if has_endpoint else ("_MODEL", "_BASE_URL")
    return {name: digest(value)[:8] for name, value in sorted(runner.login().env.items()) if name.endswith(endings)}


class Executor:
    def __init__(
        self,
        log: Log,
        agent: AgentOptions,
        *,
        memory: MemoryStore | None = None,
        folder: Path | None = None,
        suite: SuiteFiles | None = None,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        """Prepare to run trials. With `folder`, agents work in that real folder, one at a time, and not in a copy."""
        self.log, self.agent = log, agent
        self._memory, self._folder = memory, folder.resolve() if folder else None
        self._runner = make_runner(agent)
        self._equipment = load_equipment(agent)
        self._suite, self._say = suite or SuiteFiles(), say
        self._environment = make_environment(agent, self._equipment, log.path, self._suite.paths)
        self._prices = Prices.load(agent.prices)
        if folder and agent.scheduler:
            raise BadInput("a cluster's workers can't work in a folder of this machine", fix="Leave --scheduler out.")
        if agent.sandbox and agent.scheduler:
            fix = "Leave one of them out. A cluster's workers are best confined as containers of their own."
            raise BadInput("--sandbox and --scheduler can't be used together", fix=fix)
        if agent.scheduler and SUBSCRIPTION_TOKEN in agent.env:
            fix = "Leave that --env out, and give each worker a login of its own."
            raise BadInput(f"{SUBSCRIPTION_TOKEN} is a subscription's token, and is not sent to a cluster", fix=fix)
        self._exits = ExitStack()
        self._workspaces = self._exits.enter_context(closing(Workspaces()))
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        # Failures are kept by model, so that one model that doesn't exist does not stop the others.
        self._permanent_faults: dict[str | None, str] = {}
        self._given_up: Counter[str | None] = Counter()
        log.masker.add(*self._equipment.secrets)
        for warning in self._equipment.warnings:
            say(f"Warning: {warning}")

    def __enter__(self) -> Self:
        self._exits.enter_context(ending_on_signals())
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def _cluster(self) -> "Cluster | None":
        if not self.agent.scheduler:
            return None
        try:
            from harness.agents.cluster import Cluster
        except ImportError as error:
            raise BadInput("--scheduler needs Dask", fix="Install `skill-ledger[dask]`.") from error
        return self._exits.enter_context(closing(Cluster(self.agent.scheduler)))

    @property
    def _jobs(self) -> int:
        if self._folder:
            return 1
        slots = self._cluster.slots if self._cluster else 0
        return self.agent.jobs or slots or DEFAULT_JOBS

    @cached_property
    def conditions(self) -> dict[str, Any]:
        """All about the agent that could change what it does, as JSON without credentials."""
        agent = self.agent
        found = {
            "runner": agent.runner,
            **(self._cluster.conditions(self._runner) if self._cluster else self._runner.conditions()),
            "model": agent.model,
            "tools": sorted(agent.allow_tools),
            **self._equipment.conditions,
            "max_turns": agent.max_turns or DEFAULT_MAX_TURNS,
            "timeout_s": float(agent.timeout_s or DEFAULT_TIMEOUT_S),
            "routing": None if self._cluster else _routing(self._runner),
            "in_place": self._folder is not None,
            "sandbox": agent.sandbox,
            "hosts": agent.sandbox and list(agent.allow_hosts),
        }
        return {name: map_strings(value, self.log.masker.mask) for name, value in found.items() if value}

    @property
    def description(self) -> str:
        agent, known = self.agent, self.conditions
        program = f"`{known['command']}`" if "command" in known else known.get("version")
        parts = [f"{agent.runner} {program}" if program else agent.runner]
        if agent.model:
            parts.append(f"model {agent.model}")
        elif "default_model" in known:
            parts.append(f"model {known['default_model']} (from your own settings)")
        if "endpoint" in known:
            parts.append(f"at {known['endpoint']}")
        if agent.sandbox:
            parts.append("in the sandbox")
        parts.append(f"{self._jobs} at a time")
        if "command" in known and agent.max_cost:
            parts.append("which reports no cost for --max-cost to count")
        return ", ".join(parts)

    def fill(self, job: Job, requests: Sequence[TrialRequest]) -> None:
        left_over = left_over_trials(self.log, job)
        requests = [request for request in requests if not adopt(job, request, left_over)]
        repeated = [request for request in requests if request.source]
        new = [(request, self._key(job, request)) for request in requests if not request.source]
        reusable = {key for request, key in new if request.reuse and not self._folder}
        stored = {key: stored_trials(self.log, job, key) for key in reusable}
        new = [(request, key) for request, key in new if not reuse(job, request, stored.get(key, ()), self._suite)]
        pool = Pool(job, self._jobs)
        if starting := [*repeated, *(request for request, _ in new)]:
            grants = granted_by_options(self.agent, self._equipment), granted_by_requests(starting, self.agent.runner)
            self._warn(chain(*grants))
        tasks = [partial(self._reexecute, job, pool.cancel, request) for request in repeated]
        pool.run("trials", [*tasks, *(partial(self._fill, job, pool.cancel, request, key) for request, key in new)])

    def _key(self, job: Job, request: TrialRequest) -> str:
        """A model that plays the user or a mock shapes a run too."""
        player = identity(job.judge) if job.judge and needs_player(request) else []
        return digest([request.input_key, self.conditions, *player])

    def _fill(self, job: Job, cancel: threading.Event, request: TrialRequest, key: str) -> None:
        """A run that ends in error is replaced once, and one that meets a transient fault twice.

        The place is left open only where the job is being interrupted.
        """
        place, model = request.place, request.model
        may_replace = not self._folder  # a crash may have left a real folder half changed
        for pause in (*PAUSES_S, None):
            if model in self._permanent_faults:
                return job.decline(place, self._permanent_faults[model])
            if job.decline_if_exhausted(place) or cancel.is_set():
                return None
            try:
                attempt = self._attempt(job, request, self._live_agent, self._runner, self.conditions, key)
            except HarnessError as error:
                return job.decline(place, str(error))
            trial = self._try(job, place, attempt, cancel)
            if trial.error is None:
                self._given_up[model] = 0
                if job.max_cost is not None and trial.usage.total and trial.cost_usd is None:
                    unpriced = f"a model of this run ({trial.model}) has no known price, so --max-cost can't be kept"
                    self._permanent_faults.setdefault(model, f"{unpriced}. Give its price with --prices.")
                return None
            if cancel.is_set():
                return job.decline(place, "the time limit is reached", "time") if job.seconds_left == 0 else None
            fault = trial.run.finished.fault if trial.run.finished else None
            if fault is None and may_replace and pause is not None:
                may_replace = False
                continue
            if fault != "passing" or pause is None:
                if fault == "passing":
                    self._given_up[model] += 1
                if fault == "lasting" or self._given_up[model] >= OUTAGE:
                    self._permanent_faults.setdefault(model, trial.error)
                return job.decline(place, trial.error)
            cancel.wait(pause)
        return None

    def _try(self, job: Job, place: str, attempt: Attempt, cancel: threading.Event) -> Trial:
        with self._lock:
            job.agent_runs += 1
        run_id = (self._cluster.run_attempt if self._cluster else run_attempt)(attempt, self.log, cancel)
        job.cite(place, run_id)
        return job.trial(run_id)

    def _reexecute(self, job: Job, cancel: threading.Event, request: TrialRequest) -> None:
        """The trial gets no key, so that it never stands in for a run of its own."""
        source, place = request.source, request.place
        assert source
        if cancel.is_set():
            return
        try:
            runner = Reexecution.of(request, source, self.log.masker)
            check_equipment(source, self._equipment)
            agent = recorded_settings(source, self.agent)
            attempt = self._attempt(job, request, agent, runner, source.started.setup, None)
        except HarnessError as error:
            job.decline(place, f"the recorded run can't be re-executed: {error}", "stale")
            return
        trial = job.trial(run_attempt(attempt, self.log, cancel))
        job.cite(place, trial.id)
        if trial.error and not cancel.is_set():
            job.decline(place, trial.error, "stale" if trial.divergence else "error")
        elif trial.error:
            job.decline_if_exhausted(place)

    @property
    def _live_agent(self) -> AgentOptions:
        """Inside the sandbox the shell needs no allow list."""
        return replace(self.agent, allow_tools=(*self.agent.allow_tools, "Bash")) if self.agent.sandbox else self.agent

    def _attempt(
        self,
        job: Job,
        asked: TrialRequest,
        agent: AgentOptions,
        runner: Runner,
        conditions: Mapping[str, Any],
        key: str | None,
    ) -> Attempt:
        if needs_player(asked) and not asked.source:
            check_player(job.judge, on_cluster=bool(self._cluster))
        request, secrets = revealed_request(self.log, asked)
        request = replace(
            request,
            model=request.model or agent.model,
            max_turns=request.max_turns or agent.max_turns or DEFAULT_MAX_TURNS,
            timeout_s=request.timeout_s or agent.timeout_s or DEFAULT_TIMEOUT_S,
            tools=tuple(sorted({*agent.allow_tools, *request.tools})),
        )
        if self._memory and request.namespace:
            name = self._memory.fresh_name(request.namespace)
            request = replace(request, namespace=name, prompt=request.prompt.replace(request.namespace, name))
        limits = {"tools": request.tools, "max_turns": request.max_turns, "timeout_s": request.timeout_s}
        setup = {**conditions, **limits, "prepare": request.prepare, "mocks": sorted(request.mocks)}
        setup["context"] = asked.conversation.context_id
        started = TrialStarted(
            runner=agent.runner,
            name=request.name,
            key=key,
            input_key=asked.input_key,
            job=job.id,
            place=request.place,
            prompt=request.prompt,
            model=request.model,
            skill=asked.skill.name if asked.skill else None,
            skill_digest=asked.skill.digest if asked.skill else None,
            namespace=request.namespace,
            setup={name: value for name, value in setup.items() if value and name not in ("runner", "model")},
            reexecutes=source_run(asked.source) if asked.source else None,
        )
        return Attempt(
            started,
            request,
            runner,
            self._equipment,
            self._prices,
            self._memory,
            self._folder,
            secrets,
            self._environment,
            self._suite,
            self._workspaces,
            judge=job.judge if needs_player(request) else None,
        )

    def run_commands(self, job: Job, requests: Sequence[CommandRequest]) -> None:
        by_trial: dict[str, list[CommandRequest]] = {}
        for request in requests:
            by_trial.setdefault(request.trial.id, []).append(request)
        self._warn(granted_by_checks(request.trial.started.name for request in requests))
        pool = Pool(job, self._jobs)
        shell = Shell(self._environment, self._suite, pool.cancel)
        pool.run("checks", [partial(run_checks, job, group, shell, self._workspaces) for group in by_trial.values()])

    def _warn(self, grants: Iterable[str]) -> None:
        """Say what is about to run outside a sandbox, unless that has been said."""
        if not self._environment.confines and (new := [grant for grant in grants if grant not in self._warned]):
            self._warned.update(new)
            self._say(notice(new))
