import subprocess
import sys
from pathlib import Path

import pytest

import harness as api
from tests.jobs.audit.recordings import transcript, use
from tests.jobs.chain import support as chains
from tests.jobs.test.support import agent, write_skill
from tests.support.logs import DB, SRE, events


def test_every_public_name_loads_and_none_before_it_is_used():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert not hasattr(api, "Log")
    loaded = "import sys, harness; print(*(name for name in sys.modules if name.startswith(('harness', 'pydantic'))))"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True).split() == ["harness"]


def test_a_result_is_what_the_command_printed_and_reading_appends_nothing(harness):
    printed = harness(*SRE, "bad_agent", "--json", code=1).json
    before = events()
    with api.open_log() as log:
        result = log.grade(printed["run_id"][-6:])
        assert [*log.results()] == [log.grade()] == [result]
    assert (result.job_id, result.grader, result.verdict) == (printed["job_id"], "audit", "fail")
    assert result.data["grade"] == printed["grade"]
    assert ("hash_keys", "fail") in [(outcome.name, outcome.verdict) for outcome in result.outcomes]
    assert events() == before


def test_an_import_is_read_whole_and_checked_without_a_job(harness, monkeypatch):
    harness("log", "import", transcript([use("Bash", "x" * 5000, command="ls")]), "--db", "other.db", code=0)
    monkeypatch.setenv("HARNESS_DB", "other.db")
    with api.open_log() as log:
        (trial,) = log.trials()
        assert [(call.name, call.output) for call in trial.tool_calls] == [("Bash", "x" * 5000)]
        assertions = [
            {"type": "contains", "value": "Done"},
            {"type": "tool_not_used", "value": "Bash"},
            {"type": "judge", "value": "It is polite."},
            {"type": "command", "value": "touch ran"},
        ]
        assert [outcome.verdict for outcome in log.check("last", assertions)] == ["pass", "fail", "error", "error"]
        assert log.check("last", {"type": "tool_not_used", "value": "Bash(ls:*)"})[0].verdict == "error"
        assert log.check("last", assertions[0]) == log.check("last", assertions[:1])
        assert len(repr(trial)) < 100
        with pytest.raises(api.HarnessError, match="has no grade yet"):
            log.grade(trial.id)
    assert not Path("ran").exists()


def test_no_check_passes_on_a_run_that_was_cut_off(harness):
    harness("log", "import", transcript([use("Read")], finished=False))
    with api.open_log() as log:
        assert log.check("last", [{"type": "tool_used", "value": "Read"}])[0].verdict == "error"


@pytest.mark.parametrize("mode", [[], ["--ab"], ["--compare", "last", "--no-confirm"]])
def test_cases_are_compared_whatever_the_mode_of_their_test(harness, mode):
    write_skill({"fell": "right", "rose": "wrong", "kept": "wrong", "gone": "right"})
    first = harness("test", "demo", *agent(), "--runs", 1, "--json").json["job_id"]
    write_skill({"fell": "wrong", "rose": "right", "kept": "wrong"})
    harness("test", "demo", *agent(), "--runs", 1, *mode)
    with api.open_log(DB) as log:
        assert log.compare(first) == [
            api.Change("fell", "pass", "fail"),
            api.Change("rose", "fail", "pass"),
            api.Change("gone", "pass", None),
        ]


def test_chains_are_compared_by_case(harness):
    chains.write_chain(assertions=chains.contains("Reviewed"))
    chains.write_skills(draft=chains.DRAFT, review=chains.REVIEW)
    first = chains.run(harness, "--runs", 1, code=0)["job_id"]
    chains.write_skills(review="echo '# Skipped'")
    chains.run(harness, "--runs", 1, code=1)
    with api.open_log() as log:
        assert log.compare(first) == [api.Change("TC-1", "pass", "fail")]


def test_each_mistake_says_what_is_wrong(harness):
    with pytest.raises(api.HarnessError, match="there is no log here"):
        api.open_log()
    assert not Path("out").exists()
    write_skill({"q": "right"})
    audit = harness(*SRE, "good_agent", "--json").json["job_id"]
    harness("test", "demo", *agent(), "--runs", 2, code=0)
    with api.open_log() as log:
        one, other, _ = log.trials()
        for mistake, message in [
            (lambda: log.trial("nowhere"), "has no run `nowhere`"),
            (lambda: log.trial(audit), "is a job"),
            (lambda: log.compare(audit), "different kinds"),
            (lambda: log.compare(one.id, other.id), "both runs belong to the job"),
            (lambda: log.check("last", []), "no assertion"),
            (lambda: log.check("last", [{"type": "contians", "value": "x"}]), "Did you mean `contains`"),
        ]:
            with pytest.raises(api.HarnessError, match=message):
                mistake()
    with pytest.raises(api.HarnessError, match="is closed"):
        assert one.skill
