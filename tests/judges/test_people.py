"""A person as the judge, and overruling one."""

import io
import json
import os
from pathlib import Path

import pytest
from pydantic import BaseModel

from harness.cases.grading.judged import SentenceVerdicts
from harness.core.grading.requests import Question
from harness.core.log.store import Log
from harness.judges.human import HumanJudge
from tests.support.command import write_files
from tests.support.judging import marks, rubric_reply, write_skill

AUDIT = "No settings.\npass\nIt has one.\np\n"


def typed(monkeypatch, text, reply, context=None):
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    return json.loads(HumanJudge().answer(Question("place", "system", "prompt", reply, context=context), None).text)


def test_a_person_is_asked_until_each_field_is_valid(harness):
    scores = "Right.\nhigh\n7\nnan\n0.85\n" + "Fine.\n0.8\n" * 3
    skill = write_skill(body="Clear the screen: \x1b[2J\n")
    result = harness(
        "rubric", skill, "--judge", "human", "--json", stdin="Why.\n\nmaybe\npass\nOne.\nP\n" + scores, code=0
    )

    assert result.json["score"] == 0.815
    assert "Clear the screen: \\x1b[2J" in result.err


def test_input_that_ends_early_is_an_error(harness):
    result = harness("rubric", write_skill(), "--judge", "human", "--json", stdin=AUDIT + "Right.\n0.9\n", code=3)

    assert result.json["score"] is None


def test_someone_who_gave_scores_is_not_counted_again_as_the_judge(harness):
    args = ["--judge", "human", "--score", "author=1,1,1,1", "--json"]
    result = harness("rubric", write_skill(lines=151), *args, stdin=AUDIT, code=3)

    assert [evaluator["name"] for evaluator in result.json["evaluators"]] == ["author"]
    assert result.json["verdict"] == "inconclusive"


def test_a_person_gives_one_verdict_for_each_sentence_and_starts_again_if_one_is_unusable(monkeypatch):
    reply = typed(monkeypatch, "\npass\nb\nfail\n" + "a\npass\nb\nfail\n", SentenceVerdicts, context=2)

    assert reply["verdicts"] == [
        {"number": 1, "reason": "a", "verdict": "pass"},
        {"number": 2, "reason": "b", "verdict": "fail"},
    ]


def test_a_person_can_fill_in_open_lists_and_optional_fields(monkeypatch):
    class Form(BaseModel):
        met: list[bool]
        count: int | None
        note: str | None

    assert typed(monkeypatch, "y\nyes\ny\nno\nn\ny\n3\nn\n", Form) == {"met": [True, False], "count": 3, "note": None}


@pytest.fixture
def failed_job(harness, model_server):
    model_server.script = rubric_reply(0.6)
    return harness("rubric", write_skill(), "--json", code=1).json["job_id"]


def test_overruling_grades_anew_and_leaves_the_old_job_alone(harness, model_server, failed_job):
    with Log(Path("out/harness.db")) as log:
        before = log.read(failed_job).rows
    listed = harness("overrule", "last", "--json", code=0).json["questions"]
    assert {question["question"]: question["judge"] for question in listed} == {"audit/skill": "api", "score": "api"}

    result = harness("overrule", failed_job, "score", "--reply", json.dumps(marks(0.9)), "--json", code=0).json

    assert (result["score"], result["job_id"] != failed_job) == (0.9, True)
    with Log(Path("out/harness.db")) as log:
        assert log.read(failed_job).rows == before
    harness("regrade", "--check", code=0)
    assert harness("rubric", "skills/notes", "--judge-model", "opus", "--json", code=0).json["score"] == 0.9


def test_overruling_asks_for_the_fields_and_the_newest_word_counts(harness, failed_job):
    harness("overrule", "last", "score", stdin="Good.\n0.9\n" * 4, code=0)
    result = harness("overrule", "last", "audit/skill", "--json", stdin="A host.\nfail\nOne.\npass\n", code=1).json

    assert result["score"] == 0.9
    assert [item["reason"] for item in result["anti_patterns"] if item["verdict"] == "fail"] == ["A host."]
    assert "human:" in harness("overrule", "last", code=0).out


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["last", "scor"], 2, "Did you mean `score`?"),
        (["last", "score", "--reply", json.dumps(marks(2))], 2, "correctness.score"),
        (["last", "--reply", "{}"], 2, "needs a QUESTION"),
        (["nothing"], 2, "has no run"),
        (["last", "score"], 3, "input ended"),
    ],
)
def test_a_bad_overruling_appends_nothing(harness, failed_job, args, code, message):
    assert message in harness("overrule", *args, stdin="", code=code).err
    with Log(Path("out/harness.db")) as log:
        assert log.run_ids() == [failed_job]


def test_an_unreadable_verdict_on_a_run_is_asked_again_or_overruled_without_the_agent(harness, model_server):
    cases = "test_cases:\n  - {id: one, prompt: Greet me., assertions: [The reply is polite]}\n"
    skill = write_files(write_skill(), {"tests/test-cases.yaml": cases})
    verdicts = {word: {"verdicts": [{"number": 1, "reason": "Why.", "verdict": word}]} for word in ("pass", "fail")}
    model_server.script = "**Answer: C**"
    harness("test", skill, "--runner", "command", "--agent-command", "echo Hi", "--runs", "2", code=3)

    model_server.script = verdicts["fail"]
    assert harness("test", skill, "--audit-only", "--json", code=1).json["agent_runs"] == 0

    first, _equal = harness("overrule", "last", "--json", code=0).json["questions"]
    result = harness("overrule", "last", first["question"], "--reply", json.dumps(verdicts["pass"]), "--json", code=0)

    assert [case["status"] for case in result.json["cases"]] == ["PASS"]
    harness("regrade", "--check", code=0)
    with Log(Path("out/harness.db")) as log:
        assert len(log.run_ids("trial")) == 2


def test_input_that_is_closed_or_is_not_text_is_an_error(harness):
    arguments = ("rubric", write_skill(), "--judge", "human")
    assert "the input ended" in harness.process(*arguments, preexec_fn=lambda: os.close(0), code=3).out
    assert "encoding" in harness(*arguments, stdin=b"caf\xe9\n", code=3).out
