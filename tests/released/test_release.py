"""Holds every commit to what each release did and wrote. Each made its own fixtures, and they never change."""

import json
import shutil
from pathlib import Path

import pytest

from harness import open_log
from harness.core.job_table import JOBS
from harness.core.log.events import EVENT_TYPES
from tests.released import surface
from tests.released.make import install_package
from tests.released.session import PLUGIN_SESSION, SESSION, judge
from tests.support.command import ROOT
from tests.support.logs import DB, events, sql

RELEASES = sorted((ROOT / "tests" / "fixtures").glob("release-*"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def released(release, name):
    return json.loads((release / f"{name}.json").read_text())


def copy_log(release, name):
    Path(DB).parent.mkdir(exist_ok=True)
    shutil.copy(release / name, DB)


def changed_decisions(then, document):
    """By path, the released decision and today's, where they differ."""
    now = surface.decisions(document)
    return {path: (value, now.get(path, "absent")) for path, value in then.items() if now.get(path, "absent") != value}


def lost_fields(then, document):
    """The released fields that a document lacks, or in which it has a value of another type."""
    now = surface.fields(document)
    return [
        path
        for path, types in then.items()
        if path not in now or (types and not set(now[path].split()) <= set(types.split()))
    ]


@pytest.fixture
def project(release, model_server):
    model_server.script = judge
    shutil.copytree(release / "project", ".", dirs_exist_ok=True)


@pytest.fixture(scope="module")
def package(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    return install_package(shutil.copytree(release / "house-rules", folder / "source"), folder / "site")


def test_every_command_keeps_its_arguments_and_options(release):
    now = surface.commands()
    for command, parameters in released(release, "surface")["commands"].items():
        for name, then in parameters.items():
            today, where = now[command][name], f"{command} {name}"
            assert (today["takes_value"], today["variable"]) == (then["takes_value"], then["variable"]), where
            assert today["repeats"] >= then["repeats"], where
            assert then["default"] in (None, today["default"]), where
            assert not today["choices"] or set(today["choices"]) >= set(then["choices"]), where
        required = {name for name, today in now[command].items() if today["required"]}
        assert required <= {name for name, then in parameters.items() if then["required"]}, command


def test_the_python_api_keeps_its_names_and_parameters(release):
    now = surface.api()
    for name, then in released(release, "surface")["api"].items():
        assert name in now
        if then is not None:
            kept, added = now[name][: len(then)], now[name][len(then) :]
            assert [(one["name"], one["kind"]) for one in kept] == [(one["name"], one["kind"]) for one in then], name
            assert all(new["required"] <= old["required"] for old, new in zip(then, kept, strict=True)), name
            assert not any(one["required"] for one in added), name


@pytest.mark.parametrize("is_new", [True, False], ids=["a new log", "the released log"])
def test_every_sql_view_keeps_its_columns(harness, release, is_new):
    if not is_new:
        copy_log(release, "harness.db")
    harness("log", "import", release / "export.jsonl.zst", code=0)
    now = surface.views(DB)
    for view, columns in released(release, "surface")["sql"].items():
        assert now[view][: len(columns)] == columns


def test_every_command_keeps_its_exit_code_and_json_fields(harness, release, project):
    then = released(release, "session")
    for name in filter(then.get, SESSION):
        done = harness(*SESSION[name], "--json", code=then[name]["exit"])
        assert lost_fields(then[name]["fields"], done.json) == [], name


def test_a_log_of_every_kind_of_job_opens_whole_and_keeps_its_decisions(harness, release):
    copy_log(release, "harness.db")
    written = events()
    assert harness("log", "verify", *release.glob("saved/*_baseline.json"), "--json", code=0).json["events"] == len(
        written
    )
    harness("regrade", "--check", code=0)
    jobs = {job["job_id"]: job for job in harness("regrade", "--json", "--out-dir", "again", code=0).json["runs"]}
    kinds = {"audit", "chain", "lint", "loop", "models", "regression", "rubric", "test"}
    if release != RELEASES[0]:
        kinds |= {"ablate", "improve", "survey"}
    assert {job["grader"] for job in jobs.values()} == kinds
    for job_id, then in released(release, "jobs").items():
        assert changed_decisions(then, jobs[job_id]) == {}, jobs[job_id]["grader"]
    with open_log(DB) as log:
        assert {result.grader for result in log.results()} == kinds
    assert harness("report", "--json", code=0).json["jobs"] == len(jobs)
    assert events() == written

    harness("log", "import", release / "export.jsonl.zst", "--db", "merged.db", code=0)
    assert events("merged.db") == written


@pytest.mark.parametrize(
    ("release", "name"), [(one, name) for one in RELEASES for name in released(one, "replays")], indirect=["release"]
)
def test_a_recording_or_a_baseline_gives_the_same_decisions(harness, release, project, model_server, name):
    then = released(release, "replays")[name]
    shutil.copytree(release / "saved", "saved")
    shutil.copy("saved/post.recording.jsonl", ".")
    done = harness(*then["arguments"], "--json", code=then["exit"])
    assert changed_decisions(then["decisions"], done.json) == {}
    if "--compare" not in then["arguments"]:
        assert (done.json["agent_runs"], model_server.requests) == (0, [])


@pytest.mark.parametrize("name", PLUGIN_SESSION)
def test_a_third_partys_package_still_works(harness, release, project, package, name):
    then = released(release, "session")[name]
    done = harness.process(*PLUGIN_SESSION[name], "--json", env=package, code=then["exit"])
    assert lost_fields(then["fields"], done.json) == []
    if name == "runner-and-assertion":
        assert [case["status"] for case in done.json["cases"]] == ["PASS", "FAIL"]
    if name == "auditor":
        critical = [found["code"] for found in done.json["grade"]["findings"] if found["severity"] == "critical"]
        assert "unfinished_rows" in critical


def test_a_log_made_with_a_third_partys_package_regrades_with_it(harness, release, package):
    copy_log(release, "plugins.db")
    assert harness.process("regrade", "--check", "--json", env=package, code=0).json["checked"] == len(PLUGIN_SESSION)


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_a_log_with_labels_and_a_divergence_opens_whole_and_keeps_its_decisions(harness, release):
    copy_log(release, "reviewed.db")
    written = events()
    harness("log", "verify", code=0)
    harness("regrade", "--check", code=0)
    jobs = {job["job_id"]: job for job in harness("regrade", "--json", code=0).json["runs"]}
    for job_id, then in released(release, "reviewed").items():
        assert changed_decisions(then, jobs[job_id]) == {}, jobs[job_id]["grader"]
    harness("report", code=0)
    assert "50% (1 of 2;" in Path("out/report.html").read_text(), "the judge agrees with one of the two labels"
    assert events() == written


def test_the_newest_releases_logs_hold_every_type_of_event_and_every_kind_of_job():
    """What is added here needs a fixture by the time that it is released."""
    types, graders = set(), set()
    for log in RELEASES[-1].glob("*.db"):
        copy_log(RELEASES[-1], log.name)
        types |= {kind for (kind,) in sql("SELECT DISTINCT type FROM events")}
        graders |= {name for (name,) in sql("SELECT json_extract(payload, '$.grader') FROM events WHERE seq = 1")}
    assert (set(EVENT_TYPES) - types, set(JOBS) - graders) == (set(), set())
