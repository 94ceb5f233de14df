"""Lines as Codex writes them to a rollout."""

import json


def line(kind, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}


def meta(thread="t", **fields):
    return line("session_meta", id=thread, cwd="/srv/blog", **fields)


def says(role, text):
    return line("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def calls(call_id, name, **arguments):
    return line("response_item", type="function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))


def script(call_id, source):
    return line("response_item", type="custom_tool_call", call_id=call_id, name="exec", input=source)


def output(call_id, text):
    return line("response_item", type="function_call_output", call_id=call_id, output=text)


def event(kind, **fields):
    return line("event_msg", type=kind, **fields)


def command_item(item_id, command, exit_code):
    item = {"type": "CommandExecution", "id": item_id, "command": ["/bin/bash", "-lc", command], "exit_code": exit_code}
    return event("item_completed", item=item)


def tokens(prompt, cached, written):
    total = {"input_tokens": prompt, "cached_input_tokens": cached, "output_tokens": written}
    return event("token_count", info={"total_token_usage": total})
