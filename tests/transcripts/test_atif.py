import pytest

from tests.transcripts.files import calls, imported, listed, read, tokens, write

ASKS = {"source": "user", "message": "Go."}


def trajectory(*steps, **fields):
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "mine", "version": "1"}, "steps": [*steps], **fields}


def answers(text="Done.", **fields):
    return {"source": "agent", "message": text, **fields}


def acts(name, arguments=None, **result):
    call = {"tool_call_id": "c", "function_name": name, "arguments": arguments or {}}
    return answers("", tool_calls=[call], observation={"results": [result]})


def test_prompt_tokens_include_both_kinds_of_cache_token(harness):
    metrics = {
        "prompt_tokens": 100,
        "cached_tokens": 60,
        "completion_tokens": 9,
        "extra": {"cache_creation_input_tokens": 15},
    }
    totals = {
        "total_prompt_tokens": 100,
        "total_cached_tokens": 60,
        "total_completion_tokens": 9,
        "total_cost_usd": 0.25,
    }
    assert tokens(read(harness, trajectory(ASKS, answers(metrics=metrics)))) == [25, 9, 60, 15]
    shown = read(harness, trajectory(ASKS, answers(metrics=metrics), final_metrics=totals))
    assert (tokens(shown), shown["cost_usd"]) == ([25, 9, 60, 15], 0.25)


def test_what_a_trajectory_does_not_measure_is_null(harness):
    parts = [{"type": "text", "text": "Here."}, {"type": "image", "source": {"path": "a.png"}}]
    shown = read(
        harness, trajectory(ASKS, acts("Bash", content="no", extra={"tool_result_is_error": True}), answers(parts))
    )
    assert (calls(shown), shown["final_output"]) == (["Bash!"], "Here.\n[image]")
    assert (tokens(shown), shown["cost_usd"]) == ([None] * 4, None)


def test_a_continuation_is_part_of_the_run_without_its_copied_steps(harness):
    step = answers(metrics={"prompt_tokens": 10, "completion_tokens": 1})
    first = write("t/first.json", trajectory(ASKS, acts("Read"), step, continued_trajectory_ref="cont.json"))
    assert imported(harness, first)["status"] == "interrupted"
    copied = [{**one, "is_copied_context": True} for one in (acts("Read"), step)]
    totals = {"total_prompt_tokens": 20, "total_completion_tokens": 2}
    write("t/cont.json", trajectory(*copied, {**step, "message": "End."}, final_metrics=totals))
    shown = imported(harness, "t")
    assert (calls(shown), shown["final_output"], tokens(shown)) == (["Read"], "End.", [20, 2, None, None])
    assert listed(harness) == [shown["run_id"]]


@pytest.mark.parametrize(
    "reference", [[{"trajectory_id": "sub"}], [{"trajectory_path": "sub.json"}], {"trajectory_path": "/logs/sub.json"}]
)
def test_a_skill_that_only_a_subagent_loads_has_fired(harness, reference):
    inner = trajectory(ASKS, acts("Skill", {"skill": "notes"}), answers("Inner."), trajectory_id="sub")
    write("sub.json", inner)
    embedded = [inner] if "trajectory_id" in str(reference) else []
    shown = read(
        harness,
        trajectory(ASKS, answers(), acts("Task", subagent_trajectory_ref=reference), subagent_trajectories=embedded),
    )
    assert (calls(shown), shown["skills"], shown["final_output"], shown["hidden"]) == (
        ["Task", "^Skill"],
        ["notes"],
        "Done.",
        [],
    )


@pytest.mark.parametrize("path", ["../outside.json", "absent.json", "a\0b"])
def test_a_reference_is_not_followed_out_of_the_folder(harness, path):
    write("outside.json", trajectory(acts("Secret")))
    shown = imported(
        harness, write("t/a.json", trajectory(acts("Task", subagent_trajectory_ref=[{"trajectory_path": path}])))
    )
    assert (calls(shown), shown["hidden"]) == (["Task"], ["subagents"])


def test_continuations_that_form_a_ring_are_read_once(harness):
    write("t/a.json", trajectory(acts("A"), continued_trajectory_ref="b.json"))
    write("t/b.json", trajectory(acts("B"), continued_trajectory_ref="a.json"))
    assert calls(imported(harness, "t")) == ["A", "B"]


def test_an_agent_that_acts_through_its_text_hides_its_calls(harness):
    assert read(harness, trajectory(ASKS, answers("ls", observation={"results": [{"content": "a"}]})))["hidden"] == [
        "tool_calls"
    ]


def test_a_trajectory_that_was_written_again_with_more_steps_supersedes(harness):
    assert read(harness, trajectory(ASKS))["status"] == "interrupted"
    grown = read(harness, trajectory(ASKS, answers()))
    assert listed(harness) == [grown["run_id"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [([{"type": "meta", "schema_version": "ATIF-v2.0"}], "is ATIF-v2.0"), (trajectory(), "no `steps`")],
)
def test_a_trajectory_that_cannot_be_read_appends_nothing(harness, content, cause):
    refused = harness("log", "import", write("t.json", content), code=2)
    assert "t.json" in refused.err and cause in refused.err
    assert listed(harness) == []
