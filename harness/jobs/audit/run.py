"""Gets the runs of an audit in each of the ways that `harness run` offers, then grades them and saves the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.agents.options import AgentOptions
from harness.core import bundled
from harness.core.engine.driver import Sources, TrialSource, run_job
from harness.core.engine.job import Job
from harness.core.errors import BadInput, HarnessError
from harness.core.grading.jobs import GradedJob
from harness.core.grading.trial import Trial
from harness.core.log import exchange
from harness.core.log.events import TrialStarted
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.system.output import write_file, writing
from harness.jobs.audit.grading.job import GRADER, AuditGrade
from harness.jobs.audit.grading.plan import SESSION, AuditBaseline, AuditPlan
from harness.jobs.audit.inputs import MEMORY_SKILL, AuditInputs, AuditOptions, read_transcripts
from harness.jobs.audit.replays import find_bundled, play, read_replay
from harness.jobs.audit.result_files import baseline_file, write_details

if TYPE_CHECKING:
    from harness.jobs.audit.earlier import OldAudit
    from harness.jobs.audit.manual import Invitation

AuditJob = GradedJob[AuditPlan, AuditGrade]
Audited = tuple[AuditJob, dict[str, Path]]
"""A graded audit, and the paths written for it by their field in `--json`."""
_LOCAL_ORG = "local"


class _Audit:
    """The steps that are the same however the runs are had."""

    def __init__(self, options: AuditOptions, live_skill: Path | None = None) -> None:
        self.inputs = AuditInputs(options)
        self.old: OldAudit | None = None
        if options.compare:
            from harness.jobs.audit import earlier

            self.old = earlier.OldAudit.read(self.inputs, live_skill)

    def open(self, log: Log, plan: AuditPlan, cited: Mapping[str, str], snapshots: Sequence[Snapshot] = ()) -> Job:
        """Start the job with its old side. `cited` has the runs that are already made, by place."""
        if self.old:
            plan = plan.model_copy(update={"baseline": self.old.baseline(log, [*cited.values()])})
            snapshots = [*snapshots, *filter(None, [self.old.skill])]
        job = Job.open(log, GRADER, plan, name=plan.name, snapshots=snapshots, resume=not cited)
        own_places = set(plan.places)
        for place, run_id in {**cited, **(self.old.places if self.old else {})}.items():
            job.cite(place, run_id, reused=place not in own_places)
        return job

    def finish(self, job: Job, trials: TrialSource | None = None) -> Audited:
        """Grade the job and write its files. One with no valid run never replaces a baseline or a recording."""
        options, graded = self.inputs.options, run_job(job, Sources(trials))
        written = {"details": write_details(graded, options.out_dir)}
        has_runs = any(run.verdict != "error" for run in graded.grade.runs)
        if options.baseline and has_runs:
            name, content = baseline_file(graded)
            written["baseline"] = options.out_dir / name
            write_file(written["baseline"], content)
        if options.record and has_runs:
            written["recording"] = self.inputs.saved("recording.jsonl")
            with writing(written["recording"]) as file:
                exchange.export(job.log, exchange.with_related(job.log, [job.id]), file)
        return graded, written

    def grade(self, log: Log, plan: AuditPlan, run_ids: Sequence[str], snapshots: Sequence[Snapshot] = ()) -> Audited:
        """Audit trials that have finished."""
        return self.finish(self.open(log, plan, dict(zip(plan.places, run_ids, strict=True)), snapshots))


def audit_replay(options: AuditOptions, replay: str) -> Audited:
    """Play a list of operations into a fresh namespace, or grade the runs in a file that `--record` wrote."""
    audit = _Audit(options)
    inputs, loom = audit.inputs, audit.inputs.loom
    if exchange.is_export(path := find_bundled(replay, bundled.REPLAYS, ".jsonl", "replay")):
        return _audit_recording(audit, path)
    brief, base = inputs.assignment()
    names = [inputs.unique_name(base) for _ in range(options.runs)]
    identity = {"ORG": loom.org if loom else _LOCAL_ORG, "AGENT": brief.header.agent}
    calls = {name: read_replay(replay, {**identity, "NAMESPACE": name}) for name in dict.fromkeys(names)}
    with Log(options.db, write=True) as log:
        run_ids = []
        for name in names:
            started = TrialStarted(
                runner="replay",
                name=brief.header.task,
                prompt=brief.prompt(name),
                namespace=name,
                setup={"replay": replay},
            )
            if loom:
                from harness.jobs.audit.loom import replay_remote

                run_ids.append(replay_remote(log, loom, started, calls[name]))
            else:
                run_ids.append(play(log, started, calls[name]))
        calls.clear()  # The audit reads its own copy from the log, and a long replay is large.
        return audit.grade(log, inputs.plan("replay", options.runs), run_ids)


def _audit_recording(audit: _Audit, path: Path) -> Audited:
    """The recording's settings and old side stand, unless the command gives others."""
    from harness.jobs.audit.earlier import PreviousAudit

    inputs, options = audit.inputs, audit.inputs.options
    with Log(options.db, write=True) as log:
        recorded = PreviousAudit.in_file(log, path, inputs.task or SESSION)
        if change := _change_since(recorded.plan, inputs, log):
            raise HarnessError(f"is stale: {change}", source=path, fix="Make the runs again, with --record.")
        inputs.task = recorded.plan.task
        today = inputs.plan(recorded.plan.runner, recorded.plan.runs)
        limits = {"thresholds": today.thresholds, "expect": today.expect} if inputs.brief else {}
        old = None if audit.old else _recorded_old_side(recorded.plan, options)
        plan = recorded.plan.model_copy(update={**limits, "auditors": today.auditors, "baseline": old})
        snapshot_ids = filter(None, [plan.skill, plan.memory_files, old.skill if old else None])
        cited = recorded.run_ids([*plan.places, *(old.places if old else ())])
        return audit.finish(audit.open(log, plan, cited, [*map(recorded.evidence.snapshot, snapshot_ids)]))


def _recorded_old_side(recorded: AuditPlan, options: AuditOptions) -> AuditBaseline | None:
    if (old := recorded.baseline) is None:
        return None
    return old.model_copy(update={"gate": old.gate or options.fail_on_regression, "alpha": options.alpha or old.alpha})


def _change_since(recorded: AuditPlan, inputs: AuditInputs, log: Log) -> str | None:
    """How the brief or the skill that the command names differs from the recorded one."""
    if inputs.brief and inputs.task != recorded.task:
        return f"it is not of the task `{inputs.task}`"
    prompt = inputs.brief.prompt(recorded.namespace or "") if inputs.brief else None
    if prompt and recorded.prompt and log.masker.mask(prompt) != recorded.prompt:
        return "the brief's prompt has changed"
    if inputs.options.skill and recorded.skill and log.masked(read_skill(inputs.options)).id != recorded.skill:
        return "the skill has changed"
    return None


def audit_transcripts(options: AuditOptions) -> Audited:
    from harness.core.system.folders import require_folder, take_snapshot

    audit, given, memory_dir = _Audit(options), read_transcripts(options.transcript), options.memory_dir
    if memory_dir:
        require_folder(memory_dir, "Give the folder that holds the store's files.")
    files = take_snapshot(memory_dir, skip=lambda name: name.startswith(".")) if memory_dir else None
    with Log(options.db, write=True) as log:
        run_ids = given.store(log)[SESSION]
        plan = audit.inputs.plan("import", len(run_ids), fresh=False, transcripts=given.summary)
        del given  # The log has the runs now, and the grade can use this memory.
        if not memory_dir or not files:
            return audit.grade(log, plan, run_ids)
        spellings = (_as_named(memory_dir, Trial(log.read(run_id))) for run_id in run_ids)
        store = {"memory_files": log.masked(files).id, "memory_folder": next(filter(None, spellings), None)}
        return audit.grade(log, plan.model_copy(update=store), run_ids, [files])


def _as_named(folder: Path, trial: Trial) -> str | None:
    """The folder's path, if the agent worked under it. Otherwise the path stays out of the log."""
    paths = [str(call.argument("file_path")) for call in trial.tool_calls]
    spellings = (folder.absolute().as_posix(), folder.resolve().as_posix())
    return next((name for name in spellings if any(path.startswith(f"{name}/") for path in paths)), None)


def invite(options: AuditOptions) -> "Invitation":
    """Open a manual run."""
    from harness.jobs.audit.manual import open_manual

    inputs = AuditInputs(options)
    brief, base = inputs.assignment()
    name = inputs.unique_name(base)
    with Log(options.db, write=True) as log:
        return open_manual(log, brief.header.task, name, brief.prompt(name), inputs.loom, brief=options.task)


def audit_existing(options: AuditOptions, runner: str) -> Audited:
    """Audit what is there: a remote namespace, a manual run, which this closes, or another runner's latest trial."""
    from harness.jobs.audit.manual import close_manual, close_remote

    audit = _Audit(options)
    inputs = audit.inputs
    if inputs.loom is None:
        Log(options.db).close()  # This refuses a log that doesn't exist, where opening it to write would make one.
    with Log(options.db, write=True) as log:
        fresh = True
        if inputs.loom:
            run_id = close_remote(log, inputs.loom, inputs.task, options.namespace, inputs.namespace)
        elif runner == "manual":
            run_id = close_manual(log, inputs.task, options.namespace)
        else:
            trial = _latest(log, runner, inputs.assignment()[0].header.task, options.namespace)
            run_id, fresh = trial.id, trial.started.namespace is not None
        return audit.grade(log, inputs.plan(runner, 1, fresh=fresh), [run_id])


def _latest(log: Log, runner: str, task: str, namespace: str | None) -> Trial:
    fields: dict[str, Any] = {"runner": runner, "name": task} | ({"namespace": namespace} if namespace else {})
    for run_id in log.run_ids("trial", **fields):
        if (run := log.read(run_id)).finished:
            return Trial(run)
    raise BadInput(f"has no finished {runner} run of `{task}`", source=log.path, fix="Run it without --audit-only.")


def read_skill(options: AuditOptions) -> Snapshot:
    from harness.core.system.folders import skill_folder, skill_snapshot

    return skill_snapshot(skill_folder(options.skill or MEMORY_SKILL), leave_out=[options.db, options.out_dir])


def audit_live(options: AuditOptions, agent: AgentOptions, say: Callable[[str], None]) -> Audited:
    from harness.agents.executor import Executor
    from harness.core.system.folders import skill_folder

    audit = _Audit(options, skill_folder(options.skill or MEMORY_SKILL))
    inputs, skill = audit.inputs, read_skill(options)
    brief, namespace = inputs.assignment()
    if audit.old and audit.old.skill:  # The agent sees a skill's name, so both sides get the same one.
        audit.old.skill = replace(audit.old.skill, name=skill.name)
    store = None
    if inputs.loom:
        from harness.jobs.audit.loom import RemoteStore

        store = RemoteStore(inputs.loom, keeps_name=inputs.keeps_name and not audit.old)
    with Log(options.db, write=True) as log, Executor(log, agent, memory=store, say=say) as executor:
        plan = inputs.plan(
            agent.runner,
            options.runs,
            namespace=namespace,
            fresh=agent.mcp_config is None,
            prompt=brief.prompt(namespace),
            skill=log.masked(skill).id,
            conditions=executor.conditions,
        )
        job = audit.open(log, plan, {}, [skill])
        sides = " on each side" if audit.old and audit.old.skill else ""
        say(f"{brief.header.task} × {options.runs}{sides}, with the skill {skill.name}: {executor.description}")
        job.max_cost = agent.max_cost
        return audit.finish(job, executor)
