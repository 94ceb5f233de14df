"""Seeded changes to a sound document. Most keep its syntax, so that they reach the code behind the parser."""

import copy
import json

from tests.support.exports import chained, opened

_WORDS = [
    *("", " ", "\n", "\0", "\x1b[2J", "\ud83d", "\u2028", "\u202e", "İß", "😀", "١٢٣", "²", "x" * 3000, "a\nb"),
    *(".", "..", "../up", "a/../../up", "a//b", "/dev/null/x", "C:\\x", "~nobody-at-all/x", ".git/config", "n/" * 200),
    *("(", "[", "*", "**", "\\", "(a+)+$", "a{99999999999}", "(?P<a>", "{0}", "{", "%s", "{{x}}", "[/red]", "<b>"),
    *("```", "---", "'", '"', "$NAMESPACE", "[secret:jwt:999999999:00000000]", "#/$defs/a", "#", "-x"),
    *("0", "-1", "1e999", "nan", "true", "null", "9" * 5000, "[" * 2000, '{"a": 1}', "[1]", '"\\ud83d"'),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30", "2026-03-01T10:00:00"),
]
_NUMBERS = [0, 1, -1, 2, 0.5, -0.0, 1e-320, 1e308, -1e308, 2**31, 2**53, 2**63, -(2**63) - 1, 2**64, 10**400]
_OTHERS = [None, True, False, [], {}, [[]], [None], [{}], [""], [0], {"": None}, {"type": []}, float("nan")]
_SYNTAX = [
    *"\n\r\t\0 :-#&*!|>'\"%@`[]{},=\\",
    "\n---\n",
    "\n```\n",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "!!set ",
    "\ufeff",
    "\x85",
]


def _places(value):
    """Each container in a value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _nested(value, depth):
    for _ in range(depth):
        value = [value]
    return value


def _other_value(random, old, places):
    """Mostly of the same type, which gets past validation."""
    donor, key = random.choice(places)
    if random.random() < 0.6:
        if isinstance(old, str):
            word = random.choice(_WORDS)
            alike = [holder[name] for holder, name in places if isinstance(holder[name], str)] or [old]
            return random.choice([word, word, old + word, word + old, old.upper(), random.choice(alike)])
        if isinstance(old, bool):
            return not old
        if isinstance(old, int | float):
            return random.choice(_NUMBERS)
        if old:
            return type(old)()
    kinds = [_WORDS, _NUMBERS, _OTHERS, _OTHERS, [donor[key], [old], {"value": old}, _nested(old, 95)]]
    return copy.deepcopy(random.choice(random.choice(kinds)))


def mutated_value(random, value):
    """A copy with a few values replaced, dropped, repeated or moved."""
    root = [copy.deepcopy(value)]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        places = [*_places(root)]
        holder, key = random.choice(places)
        donor, donated = random.choice(places)
        action = random.random()
        if action < 0.7 or holder is root:
            holder[key] = _other_value(random, holder[key], places)
        elif action < 0.85:
            del holder[key]
        elif isinstance(holder, list):
            holder.insert(random.randrange(len(holder)), copy.deepcopy(holder[key]))
        elif action < 0.93:
            holder[str(donated)] = copy.deepcopy(donor[donated])
        else:
            holder[random.choice(_WORDS)] = holder.pop(key)
    return root[0]


def mutated_text(random, text):
    """A copy with a few lines or characters changed, or cut short."""
    for _ in range(random.choice([1, 1, 2, 4])):
        lines, at = text.split("\n"), random.randrange(len(text) + 1)
        row = random.randrange(len(lines))
        match random.randrange(7):
            case 0:
                text = text[:at]
            case 1:
                text = "\n".join(lines[:row] + lines[row + 1 :])
            case 2:
                text = "\n".join([*lines[:row], random.choice(lines), *lines[row:]])
            case 3:
                text = text[:at] + random.choice(_SYNTAX) * random.choice([1, 1, 1, 30_000]) + text[at:]
            case 4:
                text = text[:at] + text[at + random.randrange(1, 9) :]
            case _:
                words = lines[row].split(" ")
                words[random.randrange(len(words))] = str(random.choice(random.choice([_WORDS, _NUMBERS])))
                text = "\n".join([*lines[:row], " ".join(words), *lines[row + 1 :]])
    return text


def as_text(name, content):
    """Text as it is, and a value in the syntax of the file's name. JSON is YAML too."""
    if isinstance(content, str | bytes):
        return content
    if name.endswith(".jsonl") and isinstance(content, list):
        return "".join(json.dumps(record) + "\n" for record in content)
    if name.endswith(".md") and isinstance(content, dict):
        fields = {key: value for key, value in content.items() if key != "body"}
        return f"---\n{json.dumps(fields, indent=1)}\n---\n{content.get('body', '')}\n"
    return json.dumps(content, indent=1)


def mutated_file(random, name, content):
    if isinstance(content, str) or random.random() < 0.15:
        return mutated_text(random, as_text(name, content)).encode(errors="surrogatepass")
    return as_text(name, mutated_value(random, content)).encode(errors="surrogatepass")


def one_file(random, files):
    name = random.choice(list(files))
    return {name: mutated_file(random, name, files[name])}


def forged(random, export):
    """An export with one event changed, mostly so that no hash gives it away."""
    if random.random() < 0.1:
        return mutated_file(random, "", export)
    blobs, events = opened(export)
    [event] = random.choices(events, [len(str(event["payload"])) ** 0.5 for event in events])
    match random.randrange(12):
        case 0:
            events.remove(event)
        case 1:
            event["ts"] = random.choice(_WORDS).encode(errors="replace").decode()
        case _:
            event["payload"] = mutated_value(random, event["payload"])
    return chained(blobs, events)


def damaged(random, data):
    """A binary file as a bad disk or copy leaves it: cut short, with a stretch zeroed, or with a few bytes changed."""
    changed, used = bytearray(data), [at for at, byte in enumerate(data) if byte]
    match random.randrange(6):
        case 0:
            del changed[random.choice(used) :]
        case 1:
            at = random.choice(used)
            changed[at : at + 512] = bytes(len(changed[at : at + 512]))
        case _:
            for at in random.sample(used, random.choice([1, 3, 20])):
                changed[at] ^= 1 << random.randrange(8)
    return bytes(changed)
