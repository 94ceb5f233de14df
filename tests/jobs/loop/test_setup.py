from pathlib import Path

import pytest

from harness.jobs.loop.spec import is_vague
from tests.support.command import write_files

PASS = {"verdicts": [{"number": number, "reason": "Scripted.", "verdict": "pass"} for number in (1, 2)]}


def refused(scene, *more, criteria=None, name="criteria.txt"):
    arguments = scene.arguments(*more)
    if criteria is not None:
        write_files(".", {name: criteria})
        arguments[arguments.index("criteria.yaml")] = name
    error = scene.harness(*arguments, code=2).err
    assert not Path("out").exists()
    return error


@pytest.mark.parametrize(
    "text",
    [
        "files: Names no file that is absent\nflaw: Finds the flaw: a double charge\n",
        "\ufeff# Review\r\n\r\n- files: Names no file that is absent\r\n2. **flaw**: Finds the flaw: a double charge",
        "criteria:\n  - files: Names no file that is absent\n  - 'flaw: Finds the flaw'",
        "criteria:\n  - {id: files, description: Names no file that is absent}\n"
        "  - {id: flaw, description: Finds the flaw}",
    ],
)
def test_criteria_load_as_people_write_them(scene, text):
    write_files(".", {"criteria.txt": text})
    scene.server.script = [PASS]
    arguments = scene.arguments("--json")
    arguments[arguments.index("criteria.yaml")] = "criteria.txt"
    assert scene.harness(*arguments, code=0).json["iterations"][0]["scores"] == {"files": "PASS", "flaw": "PASS"}


@pytest.mark.parametrize(
    "description", ["The output is good", "works well", "High quality code review", "How clear is it?", ""]
)
def test_a_vague_criterion_is_refused_before_any_run(scene, description):
    assert "line 2: `two` is too vague" in refused(scene, criteria=f"one: Cites a line number\ntwo: {description}\n")


@pytest.mark.parametrize(
    ("description", "vague"),
    [
        ("Rate limits are mentioned", False),
        ("Rate the tone", True),
        ("Score is between 0 and 100", False),
        ("How-to section exists", False),
        ("Why it failed comes first", False),
        ("Why did it fail?", True),
        ("Output is well-formed XML", False),
        ("Output is machine-readable", False),
        ("The code is clean and readable", True),
        ("It sounds natural", True),
    ],
)
def test_a_word_that_only_looks_like_a_question_or_a_taste_is_not_vague(description, vague):
    assert is_vague(description) == vague


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.txt", "", "has 0 criteria"),
        ("c.txt", "a: Cites a line\nno colon here", "line 2: is not of the form"),
        ("c.yaml", "- a: Cites a line\n- no colon here", "line 2: is not of the form"),
        ("c.txt", "a: Cites a line\na: Names a file", "used twice"),
        ("c.yaml", "- id: a\n  descripton: Cites a line", "Did you mean `description`?"),
        ("c.yaml", "- id: a\n  assertions:\n    - {type: contians, value: x}", "line 3"),
        ("c.yaml", "- id: a\n  assertions:\n    - {type: file_absent, value: /tmp/x}", "no run could hold `/tmp/x`"),
    ],
)
def test_bad_criteria_name_their_cause(scene, name, text, message):
    assert message in refused(scene, criteria=text, name=name)


def test_a_missing_or_empty_target_is_bad_input(scene):
    assert "nowhere: does not exist" in refused(scene, "--target", "nowhere")
    Path("empty").mkdir()
    assert "is empty" in refused(scene, "--target", "empty")


def test_inputs_are_chosen_across_languages_and_folders(scene):
    write_files(
        "repo", {"web/app.ts": "let a\n", "db/schema.sql": "select 1;\n", "logo.png": b"\0\1", "README.md": "Hi"}
    )
    scene.skill("SAY SUMMARY ADVICE")
    result = scene.harness(*scene.arguments("--json", inputs=()), code=0)
    assert sorted(Path(path).suffix for path in result.json["iterations"][0]["inputs"]) == [".py", ".sql", ".ts"]
    assert "Held out: src/" in result.err


def test_a_skill_is_not_valid_until_it_passes_every_input_that_was_given(scene):
    scene.skill("SAY SUMMARY", "ON checkout SAY ADVICE")
    result = scene.run("--max-iterations", "0", code=1, inputs=["why is checkout slow", "what leaks"])
    assert result["iterations"][0]["scores"] == {"summary": "PASS", "advice": "DEGRADED"}


def test_a_path_that_the_agent_will_not_find_gets_a_warning(scene):
    scene.skill("SAY SUMMARY ADVICE")
    result = scene.run(code=0, inputs=["src/alhpa.py", "build/junk.txt", "src/", "src/beta.py", "what leaks"])
    assert [warning.split("`")[1] for warning in result["warnings"]] == ["src/alhpa.py", "build/junk.txt"]


def test_options_that_make_no_sense_are_bad_input(scene):
    assert "not a finite number" in refused(scene, "--max-minutes", "nan")
    assert "an input is empty" in refused(scene, "--held-out", "")
    assert "Put them all in one file" in refused(scene, "--criteria", "title: Starts with a title")


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Reviews SQL migrations.", {"db/migrations/1.sql", "db/migrations/2.sql"}),
        ("Use to tune SQL.", {"db/migrations/1.sql", "db/migrations/2.sql", "db/report.sql"}),
        ("Proofreads documentation.", {"README.md", "docs/guide.md"}),
        ("Hardens a Dockerfile.", {"Dockerfile"}),
        ("Go through the Python code for bugs.", {"src/alpha.py", "src/beta.py", "src/gamma.py"}),
    ],
)
def test_the_chosen_inputs_are_of_the_kind_that_the_skill_names(scene, description, expected):
    others = ["db/migrations/1.sql", "db/migrations/2.sql", "db/report.sql", "README.md", "docs/guide.md", "Dockerfile"]
    write_files("repo", dict.fromkeys(others, "Some text.\n"))
    write_files("review", {"SKILL.md": f"---\nname: review\ndescription: {description}\n---\nRun check.py.\n"})
    plan = scene.harness(*scene.arguments("--dry-run", "--json", inputs=()), code=0).json
    assert {*plan["inputs"], plan["held_out"]} - {None} == expected
