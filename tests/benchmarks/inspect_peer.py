"""Inspect AI's side of the race, run in the peer's environment: `record FOLDER`, or `rescore LOG`.

The re-score is the quickest that we could make of its public API: it reads the messages alone, applies one rule to
them, and writes nothing.
"""

import re
import sys

from tests.benchmarks import workload

HASHED = re.compile("[0-9a-f]{16,}$")


def keys_are_readable(messages):
    calls = [call for message in messages if message.role == "assistant" for call in message.tool_calls or ()]
    assert len(calls) == workload.CALLS
    return not any(HASHED.search(call.arguments["key"]) for call in calls)


def rescore(log):
    from inspect_ai.log import read_eval_log_samples

    samples = read_eval_log_samples(log, exclude_fields={"events", "events_data", "store"})
    passed = [keys_are_readable(sample.messages) for sample in samples]
    assert (len(passed), passed.count(False)) == (workload.RUNS, workload.RUNS // workload.FAILING)


def scripted_model(messages, tools, tool_choice, config):
    from inspect_ai.model import ModelOutput, ModelUsage

    run, call = int(messages[0].text.split()[-1]), sum(message.role == "tool" for message in messages)
    if call < workload.CALLS:
        key, value = workload.write(run, call)
        arguments = {"key": key, "value": value}
        output = ModelOutput.for_tool_call(
            "mockllm", "memory_set", arguments, tool_call_id=f"c{run}-{call}", content=""
        )
    else:
        output = ModelOutput.from_content("mockllm", workload.REPLY)
    # With no usage given, Inspect would download a tokenizer to count with.
    tokens_in, tokens_out = workload.TOKENS_IN, workload.TOKENS_OUT
    output.usage = ModelUsage(input_tokens=tokens_in, output_tokens=tokens_out, total_tokens=tokens_in + tokens_out)
    return output


def record(folder):
    import inspect_ai
    from inspect_ai import dataset, model, scorer, solver, tool

    @tool.tool
    def memory_set():
        async def store(key: str, value: str) -> str:
            """Remember a value.

            Args:
                key: Where it goes.
                value: What to remember.
            """
            return f"stored {key}"

        return store

    @scorer.scorer(metrics=[scorer.accuracy()])
    def readable_keys():
        async def score(state, target):
            return scorer.Score(value=keys_are_readable(state.messages))

        return score

    task = inspect_ai.Task(
        dataset=[dataset.Sample(input=workload.prompt(run)) for run in range(workload.RUNS)],
        solver=[solver.use_tools(memory_set()), solver.generate()],
        scorer=readable_keys(),
    )
    agent = model.get_model("mockllm/model", custom_outputs=scripted_model)
    [log] = inspect_ai.eval(task, model=agent, log_dir=folder, display="none")
    assert log.status == "success", log.error


if __name__ == "__main__":
    {"record": record, "rescore": rescore}[sys.argv[1]](sys.argv[2])
