"""Records as Claude Code writes them."""

import itertools

MODEL = "claude-sonnet-4-5"
INIT = {"type": "system", "subtype": "init", "session_id": "s", "model": MODEL}
_numbers = itertools.count()


def use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def reply(message_id, block, output=20, stop=None, **fields):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    usage = {
        "input_tokens": 10,
        "output_tokens": output,
        "cache_read_input_tokens": 300,
        "cache_creation_input_tokens": 4,
    }
    message = {"id": message_id, "model": MODEL, "content": [block], "usage": usage, "stop_reason": stop}
    return {"type": "assistant", "message": message, **fields}


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def result_of(call_id, content, is_error=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}], **fields)


def totals(tokens):
    counts = {
        "inputTokens": tokens,
        "outputTokens": tokens,
        "cacheReadInputTokens": tokens,
        "cacheCreationInputTokens": tokens,
    }
    return {MODEL: counts}


def result(text="Done.", **fields):
    return {
        "type": "result",
        "subtype": "success",
        "is_error": False,
        "result": text,
        "modelUsage": totals(7),
        **fields,
    }


def saved(record):
    """The record as a line of a session file."""
    return {"uuid": f"line-{next(_numbers)}", "sessionId": "s", "cwd": "/srv/shop", **record}


def session(*records, **fields):
    return [saved({**record, **fields}) for record in records]
