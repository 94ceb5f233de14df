"""The GitHub Action's own steps, run in a clone against a stand-in for GitHub."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.cli.action.check import shortened
from tests.action.github import ACTION, REPOSITORY, GitHub, Job
from tests.jobs.test.support import agent, commit_all, write_answers, write_skill
from tests.support.command import ROOT, git, write_files
from tests.support.model_server import API_KEY, call

HOSTILE = "$(touch${IFS}pwned)`touch${IFS}pwned`"


@pytest.fixture
def github():
    with GitHub() as server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def repository(harness, monkeypatch, tmp_path):
    """A repository with a recorded skill on `main`, and a branch checked out."""
    monkeypatch.chdir(write_files(tmp_path / "origin", {"README.md": "Skills."}))
    write_skill({"greet": "right"}, "skills/demo")
    record(harness)
    git("checkout", "-b", HOSTILE)


def record(harness):
    harness("test", "skills/demo", *agent(), "--runs", "1", "--record")
    commit_all()


def run_action(github, *, head=REPOSITORY, event_name="pull_request", **inputs):
    """Runs in a shallow clone, as `actions/checkout` makes by default."""
    origin, checkout = Path.cwd(), Path.cwd().with_name("checkout")
    shutil.rmtree(checkout, ignore_errors=True)
    git("clone", "--depth=1", origin.as_uri(), checkout)
    base = subprocess.run(["git", "rev-parse", "main"], capture_output=True, text=True, check=True).stdout.strip()
    sides = {"base": {"ref": "main", "sha": base}, "head": {"ref": HOSTILE, "repo": {"full_name": head}}}
    event = {"pull_request": {"number": 7, "title": HOSTILE, **sides}}
    job = Job(github, checkout, event_name, event, {name.replace("_", "-"): value for name, value in inputs.items()})
    job.run()
    assert not [*origin.parent.rglob("pwned")]
    return job


def test_a_branch_keeps_one_comment_up_to_date(harness, github):
    github.comments += [{"id": 0, "user": {"type": "User"}, "body": "<!-- skill-ledger skill-ledger -->\nForged."}]
    write_answers({"greet": "wrong"}, "skills/demo")
    record(harness)
    failed = run_action(github)
    assert failed.code == 1 and failed.summary.startswith("# FAIL") and "greet" in github.comments[1]["body"]
    assert {"report.html", "summary.md", "junit.xml"} <= {*failed.uploaded}
    write_answers({"greet": "right", "more": "text"}, "skills/demo")
    record(harness)
    assert run_action(github).code == 0
    forged, own = (comment["body"] for comment in github.comments)
    assert forged.endswith("Forged.") and "# PASS" in own


def test_a_fork_is_linted_and_replayed_and_none_of_its_text_runs(github, model_server):
    github.may_write = False
    write_answers({"greet": "edited"}, "skills/demo")
    write_answers({}, f"skills/{HOSTILE}")
    write_files(".", {f"{name}.py": "open('pwned', 'w')" for name in ("harness", "venv", "sitecustomize")})
    commit_all()
    job = run_action(github, head="stranger/skills")
    assert job.code == 1 and "stale" in job.summary and "naming.format" in job.summary
    assert "summary.md" in job.uploaded and not github.comments and not model_server.requests
    assert job.log.index("::stop-commands::") < job.log.index("pwned")


def test_a_token_that_may_not_comment_fails_nothing(harness, github):
    github.may_write = False
    write_answers({"greet": "right", "more": "text"}, "skills/demo")
    record(harness)
    job = run_action(github)
    assert job.code == 0 and "pull-requests: write" in job.log and job.summary.startswith("# PASS")


def test_a_change_to_no_skill_passes_with_no_comment(github):
    write_files(".", {"README.md": "Edited."})
    commit_all()
    job = run_action(github)
    assert (job.code, job.summary, github.comments) == (0, "# PASS: no skill changed\n", [])


def test_a_removed_skill_and_an_untested_plugin_pass_and_are_named_in_a_comment(github):
    git("rm", "-r", "skills/demo")
    write_files("plug", {".claude-plugin/plugin.json": "{}", "hooks/go.sh": "echo"})
    commit_all()
    job = run_action(github)
    assert job.code == 0 and "no skill was tested; nothing tested the change to plug, skills/demo" in job.summary
    (comment,) = github.comments
    assert "| REMOVED | skills/demo |" in comment["body"] and "hooks/go.sh" in comment["body"]


def test_a_command_that_cannot_run_still_gets_a_summary(github):
    job = run_action(github, paths="absent")
    assert job.code == 3 and job.summary.startswith("# ERROR") and "absent" in job.summary


def test_pull_request_target_is_refused(github):
    job = run_action(github, event_name="pull_request_target", anthropic_api_key=API_KEY)
    assert job.code == 2 and "pull_request_target" in job.summary and not job.uploaded


def test_with_a_key_the_real_agent_runs_in_the_sandbox_beside_the_base(github, real_agents, real_sandbox, model_server):
    model_server.script = [call("Skill", skill="demo"), lambda request: re.findall(r"greet: (\w+)", request.text)[-1]]
    write_answers({"greet": "right", "more": "text"}, "skills/demo")
    commit_all()
    job = run_action(github, anthropic_api_key=API_KEY)
    assert job.code == 0 and "sandbox" in job.summary and "quick" in job.summary and model_server.requests, job.log
    assert "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in (job.temp / "sudo.log").read_text()
    assert API_KEY not in job.log + job.summary


def test_no_script_holds_an_expression():
    assert not [step["name"] for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


def test_a_long_summary_is_cut_outside_its_code():
    assert shortened("# Title\n\n````diff\n```\n<img>\n" + "line\n" * 50, 60).split() == (
        ["#", "Title", "The", "rest", "is", "in", "the", "uploaded", "report."]
    )


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_passes_the_action_and_the_documented_workflow():
    """It reads a composite action's metadata but not its steps, so they are also given to it as a workflow."""
    documented = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/reference/action.md").read_text(), re.DOTALL)[1]
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    workflows = {"documented.yml": re.sub(r"uses: OWNER/\S+", "uses: ./", documented), "steps.yml": steps}
    write_files(".github/workflows", workflows)
    shutil.copy(ROOT / "action.yml", ".")
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
