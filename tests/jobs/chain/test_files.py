"""Reading chains and their cases, finding their skills, and what is refused before any run."""

from pathlib import Path

import pytest

from tests.jobs.chain.support import DRAFT, REVIEW, STEPS, agent, run, take_starts, write_chain, write_skills
from tests.jobs.test.support import commit_all
from tests.support.command import write_files

CHAIN = """\
chain:
  name: post
  steps:
    - {skill: draft, output_type: markdown, provides: [text]}
    - {skill: review, input_from: [text], provides: [post]}
"""
TESTS = "tests:\n  - {id: TC-1, input: Write about tea}\n"
MARKDOWN = """\
# Our chains

```markdown
## Chain Test: post
### TC-9: An example
```

## Chain Test: Post

### TC-1: Happy Path
- **Input**: Tidy this up:
  ```
  ### TC-7: no heading
  - Input: no item
  ```
- Expected Step 1 output: A draft
- **Expected step 2 output:** A review
- Expected Final output: A post
- Owner: the docs team
- Pass criteria:
  - Every step gives an output

---

### TC-2 — Step 2 Failure
Input: Review nothing

Expected behaviour: The chain stops at step 2

## Notes
- Input: not a case
"""


@pytest.fixture(autouse=True)
def skills():
    write_skills(draft=DRAFT, review=REVIEW)


def planned(harness, *arguments):
    return harness("chain", *arguments, "--dry-run", "--json", code=0).json


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("skill: review", "skill: 'core:lost'", "line 5: step 2 (lost): the skill `core:lost` is not found"),
        ("skill: review", "skill: ./skills/lost", "line 5: step 2 (lost): there is no skill at `./skills/lost`"),
        ("skill: review", "skill: 'core:'", "the skill `core:` is not found"),
        ("skill: review", "skill: ./skills", "has no SKILL.md"),
        ("input_from: [text]", "input_from: [txet]", "no earlier step provides its input `txet`\nDid you mean `text`?"),
        ("provides: [text]", "input_from: post", "line 4: step 1 (draft): no earlier step provides its input `post`"),
        ("markdown,", "markdown, optional: true,", "line 5: step 2 (review): it is required, but needs `text` from"),
        ("input_from", "input_form", "line 5: `input_form` is not a known key\nDid you mean `input_from`?"),
        ("markdown,", "markdown, on_failure: explode,", "line 4: `on_failure`: Input should be 'halt', 'skip' or"),
        ("markdown,", "markdown, language: Klingon,", "line 4: `language`: `Klingon` is not one of"),
        ("markdown,", "markdown, schema: {type: 7},", "line 4: step 1 (draft): `value`"),
        ("markdown", "markdwon", "line 4: step 1 (draft): `markdwon` is not an output type\nDid you mean `markdown`?"),
        ("skill: draft, ", "", "line 4: `skill` is missing"),
        ("{skill: ", "{id: same, skill: ", "line 5: step 2 (same): an earlier step has the same id"),
        ("  steps:", "  steps: []\n  others:", "line 3: a chain takes a list of 1 to 50 steps"),
        ("about tea", "about tea, steps: {reviw: [Good]}", "line 7: case TC-1: the chain has no step `reviw`"),
        ("about tea", "about tea, steps: {review: {contains: a}}", "step `review` has no `assertions`"),
        ("about tea", "about tea, final: [{type: contians, value: a}]", "Did you mean `contains`?"),
        ("about tea", "about tea, files: [lost.txt]", "line 7: case TC-1: there is no input file lost.txt"),
        ("input: Write about tea", "name: idle", "line 7: case TC-1: it has no `input`"),
        ("tea}", "tea}\n  - {id: TC-1, input: Again}", "line 8: case TC-1: another case has the same id"),
        (TESTS, "", "has no cases"),
        (CHAIN + TESTS, "", "defines no chain"),
    ],
)
def test_bad_input_is_refused_before_any_run(harness, old, new, said):
    Path("post.yaml").write_text((CHAIN + TESTS).replace(old, new))
    assert said in harness("chain", "post.yaml", *agent(), code=2).err
    assert not take_starts() and not Path("out").exists()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (CHAIN + "\n\n" + TESTS).replace("\n", "\r\n"),
        (CHAIN + TESTS).replace("chain", "Chain").replace("input_from", "Input-From").replace("markdown", "Markdown"),
        CHAIN + "  tests: [{id: TC-1, prompt: Write about tea}]",
        CHAIN.replace("  steps", "steps").replace("input_from", "inputs").replace("provides", "outputs") + TESTS,
        CHAIN.replace("chain:\n  name: post\n  ", "").replace("[text]", "text") + TESTS,
    ],
)
def test_other_spellings_read_the_same(harness, text):
    Path("post.yaml").write_text(CHAIN + TESTS)
    clean = planned(harness, "post.yaml")
    Path("post.yaml").write_bytes(text.encode())
    assert planned(harness, "post.yaml") == clean
    assert [step["needs"] for step in clean["steps"]] == [{}, {"text": "draft"}]


def test_another_tools_chain_loads_and_its_unused_keys_are_named(harness):
    Path("post.yaml").write_text(
        "chain: {name: post, version: 1.0}\nexecution: {mode: sequential, on_failure: continue}\nsteps:\n"
        "  - {name: Write it, skill: /draft, context: Be brief, checkpoint: true, output_type: essay}\n"
        "  - {id: check, skill: review, depends_on: [Write it], retries: 2}\n"
    )
    plan = planned(harness, "post.yaml", "--input", "Tea")
    assert [(s["id"], s["needs"], s["on_failure"], s["prompt"]) for s in plan["steps"]] == [
        ("Write-it", {}, "skip", "Be brief"),
        ("check", {"Write-it": "Write-it"}, "retry", ""),
    ]
    assert plan["warnings"] == [
        "post.yaml: these keys are not used: `mode`, `checkpoint`",
        "post.yaml: these output types are not checked: `essay`",
    ]
    run(harness, "--input", "Tea", code=0)


def test_chain_tests_among_a_skills_cases_run_on_a_given_input(harness):
    Path("cases.yaml").write_text(
        "test_cases: []\nchain_tests:\n"
        "  - {id: C01, name: 'Happy: draft (or outline) → review', expected: A reviewed draft}\n"
        "  - {id: C02, name: 'Failure: no draft', expected: It stops}\n"
        "  - {id: C03, name: draft -> review, expected: It is short}\n"
    )
    plan = planned(harness, "cases.yaml", "--input", "Tea")
    case, again = plan["cases"]
    assert [step["id"] for step in plan["steps"]] == ["draft", "review"] and again["id"] == "C03"
    assert (case["id"], case["prompt"], case["checks"][0]["text"]) == ("C01", "Tea", "A reviewed draft")
    assert plan["warnings"] == ["cases.yaml: these chain tests are not run, as their names list no skills: line 4"]
    assert "give --input" in harness("chain", "cases.yaml", *agent(), code=2).err


@pytest.mark.parametrize("arguments", [["post.yaml"], ["tests/all.md"], ["post.yaml", "--cases", "tests/all.md"]])
def test_markdown_cases(harness, arguments):
    write_files(".", {"post.yaml": CHAIN, "tests/all.md": MARKDOWN})
    plan = planned(harness, *arguments)
    first, second = plan["cases"]
    assert (first["id"], first["name"]) == ("TC-1", "Happy Path")
    assert first["prompt"] == "Tidy this up:\n```\n### TC-7: no heading\n- Input: no item\n```"
    assert {step: check["text"] for step, [check] in first["step_checks"].items()} == {
        "draft": "A draft",
        "review": "A review",
    }
    assert [check["text"] for check in first["checks"]] == ["A post", "- Every step gives an output"]
    assert (second["name"], second["prompt"]) == ("Step 2 Failure", "Review nothing")
    assert [check["text"] for check in second["checks"]] == ["The chain stops at step 2"]
    assert plan["warnings"] == ["tests/all.md: these items are not used: `Owner`"]


def test_one_markdown_file_may_hold_the_chain_and_label_its_items_with_headings(harness):
    case = "### TC-1\n#### Input\nTea\n#### Pass criteria\n- Tone: calm\n- Short\n#### Notes\nNone yet\n"
    Path("all.md").write_text(f"```yaml\n{CHAIN}```\n## Chain Test: post\n{case}### TC-2\n- Input: Tea\n- A remark\n")
    plan = planned(harness, "all.md")
    assert [(case["prompt"], [check["text"] for check in case["checks"]]) for case in plan["cases"]] == [
        ("Tea", ["- Tone: calm - Short"]),
        ("Tea", []),
    ]
    assert plan["warnings"] == ["all.md: these items are not used: `Notes`, `A remark`"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Step 1 output", "Step 3 output", "line 10: case TC-1: the chain has no step `3`"),
        ("Test: Post", "Test: other", "no YAML file beside it defines the chain `other`"),
        ("### TC-1: Happy", "### Happy", "line 11: has an item that is outside any case"),
    ],
)
def test_bad_markdown_is_refused(harness, old, new, said):
    write_files(".", {"post.yaml": CHAIN, "post.md": MARKDOWN.replace(old, new)})
    assert said in harness("chain", "post.md", "--dry-run", code=2).err


def test_a_plugins_skill_is_found_by_its_folder_or_its_manifest(harness):
    write_skills("content/skills", blog=DRAFT)
    write_skills("plugins/renamed/skills", blog=DRAFT)
    write_files(".", {"plugins/renamed/.claude-plugin/plugin.json": '{"name": "core"}'})
    write_chain(
        ["content:blog", "core:blog", "./skills/review/SKILL.md"], {"input": "Tea", "steps": {"core:blog": "Ok"}}
    )
    plan = planned(harness, "post.yaml")
    assert [(step["id"], step["folder"]) for step in plan["steps"]] == [
        ("blog-1", "content/skills/blog"),
        ("blog-2", "plugins/renamed/skills/blog"),
        ("review", "skills/review"),
    ]
    assert list(plan["cases"][0]["step_checks"]) == ["blog-2"]
    for skill, said in (("blog", "`blog` is both"), ("media:blog", "is not found")):
        write_chain([skill])
        assert said in harness("chain", "post.yaml", "--dry-run", code=2).err


def test_skills_names_a_folder_to_look_in_first(harness):
    write_skills("a/b/c/d", draft=DRAFT)
    write_chain()
    assert planned(harness, "post.yaml", "--skills", "a/b/c/d")["steps"][0]["folder"] == "a/b/c/d/draft"


def test_a_path_may_start_at_home(harness):
    write_skills(Path.home(), mine=DRAFT)
    write_chain(["~/mine"])
    assert Path(planned(harness, "post.yaml")["steps"][0]["folder"]).samefile(Path.home() / "mine")


@pytest.fixture
def three_chains():
    write_skills(idle=DRAFT)
    chains = {
        "chains/post.yaml": CHAIN + TESTS,
        "chains/short.yml": "chain:\n  steps: [{skill: ../skills/draft}]\n" + TESTS,
        "broken.yaml": "chain:\n  steps: [{skill: lost}]\n",
    }
    write_files(".", {**chains, "other.yaml": "{not yaml"})


@pytest.mark.parametrize(
    ("skill", "chains"), [("review", ["post"]), ("skills/draft/", ["post", "short"]), ("idle", [])]
)
def test_changed_runs_every_chain_that_has_the_skill(harness, three_chains, skill, chains):
    result = harness("chain", "--changed", skill, *agent(), "--json", code=0).json
    assert [job["chain"] for job in result["jobs"]] == chains
    assert "is not found" in harness("chain", "--changed", "reveiw", code=2).err


def test_changed_since_takes_the_chains_that_a_branch_touched(harness, three_chains):
    def touched():
        return [job["chain"] for job in planned(harness, "--changed-since", "main")["jobs"]]

    commit_all()
    assert touched() == []
    write_skills(review="echo Edited")
    assert touched() == ["post"]
    write_files(".", {"chains/cases.md": "## Chain Test: short\n### TC-2\n- Input: Coffee\n"})
    assert touched() == ["post", "short"]


def test_failures_are_injected_once_for_each_way_of_handling_them(harness):
    retrying = {"steps": {"review": {"on_failure": "retry"}}}
    write_chain(STEPS, {"id": "a", "input": "A"}, {"id": "b", "input": "B"}, {"id": "c", "input": "C", **retrying})
    assert [len(case["tests"]) for case in planned(harness, "post.yaml")["cases"]] == [4, 2, 4]
    assert [len(case["tests"]) for case in planned(harness, "post.yaml", "--case", "b")["cases"]] == [2]


def test_a_check_on_a_path_outside_the_workspace_gives_no_verdict(harness):
    write_skills(draft=DRAFT)
    write_chain(["draft"], final=[{"type": "file_absent", "value": "../left.md"}])
    result = run(harness, code=3)
    assert "outside the workspace: `../left.md`" in result["warnings"][0]


def test_a_case_under_another_heading_is_named(harness):
    write_skills(draft=DRAFT, review=REVIEW)
    cases = "## Chain Test: post\n### TC-1\n- Input: Tea\n## Edge cases\n### TC-2\n- Input: Milk\n"
    write_files(".", {"post.yaml": CHAIN, "post.md": cases})
    plan = harness("chain", "post.md", "--dry-run", "--json").json
    assert [case["id"] for case in plan["cases"]] == ["TC-1"]
    assert plan["warnings"] == ["post.md: these cases are under no `Chain Test:` heading, so they are not run: TC-2"]


def test_a_file_of_cases_may_name_its_list_as_a_chain_does(harness):
    write_skills(draft=DRAFT, review=REVIEW)
    write_files(".", {"post.yaml": CHAIN, "more.yaml": TESTS.replace("tests", "test_cases")})
    plan = harness("chain", "post.yaml", "--cases", "more.yaml", "--dry-run", "--json").json
    assert [case["id"] for case in plan["cases"]] == ["TC-1"]
