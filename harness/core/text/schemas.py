"""Users' JSON Schemas. Nothing is ever fetched for one, and checking a value against one always ends."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from harness.core.errors import BadInput
from harness.core.text import patterns
from harness.core.text.safe import excerpt

REFERENCES = 100_000
"""How many times one value may send the check through a `$ref`."""
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


class SchemaUnusable(Exception):
    """The schema can't say whether a value fits."""


def _mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _mappings(item)


def with_numeric_bounds(schema: dict[str, Any]) -> dict[str, Any]:
    """A copy in which each bound is a number. Our YAML loader keeps `0.50` and `1e3` as they are spelt."""
    copy = deepcopy(schema)
    for part in _mappings(copy):
        for name in _BOUNDS & part.keys():
            if isinstance(part[name], str) and _NUMBER.fullmatch(part[name]):
                part[name] = float(part[name])
    return copy


def _dialect(schema: dict[str, Any]) -> Any:
    return validators.validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)


def schema_problem(schema: dict[str, Any]) -> str | None:
    """Return the reason why the schema can't be used, or None if it can."""
    parts = list(_mappings(schema))
    try:
        _dialect(schema).check_schema(schema, format_checker=None)
        for part in parts:
            by_pattern = part.get("patternProperties")
            for pattern in [part.get("pattern"), *(by_pattern if isinstance(by_pattern, dict) else ())]:
                if isinstance(pattern, str):
                    patterns.compile_pattern(pattern)
            if isinstance(target := part.get("$ref"), str) and not target.startswith("#"):
                return f"`$ref` names {target}, and nothing is fetched: copy that schema under `$defs`"
    except SchemaError as error:
        return f"is not a valid JSON Schema: {excerpt(error.message, 160)}"
    except BadInput as error:
        return error.cause
    # jsonschema would search these patterns itself, with no time limit.
    if {"patternProperties", "unevaluatedProperties"} <= {key for part in parts for key in part}:
        return "has both `patternProperties` and `unevaluatedProperties`: use `additionalProperties`"
    return None


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and patterns.search(pattern, value) is None:
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, rules: dict[str, Any], value: Any, schema: Any) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        for pattern, rule in rules.items():
            if patterns.search(pattern, key) is not None:
                yield from validator.descend(value[key], rule, path=key)


def _additional_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        matched = (patterns.search(pattern, key) is not None for pattern in schema.get("patternProperties", ()))
        if key in schema.get("properties", ()) or any(matched):
            continue
        if rule is False:
            yield ValidationError(f"{key!r} is not allowed")
        else:
            yield from validator.descend(value[key], rule, path=key)


def _without_dialect(value: Any) -> Any:
    """Remove `$schema` keys, which would make jsonschema use its own validator, with no time limit on patterns."""
    if isinstance(value, dict):
        return {k: _without_dialect(item) for k, item in value.items() if k != "$schema" or not isinstance(item, str)}
    return [*map(_without_dialect, value)] if isinstance(value, list) else value


def misfit(schema: dict[str, Any], value: Any) -> str | None:
    """How the value breaks the schema, if it does. May raise `SchemaUnusable` or `PatternTimeout`."""
    dialect, followed = _dialect(schema), count(1)

    def reference(*arguments: Any) -> Iterator[ValidationError]:
        if next(followed) > REFERENCES:
            raise RecursionError
        try:
            yield from dialect.VALIDATORS["$ref"](*arguments)
        except (AttributeError, TypeError, UnknownType):  # jsonschema takes whatever it finds there for a schema
            raise SchemaUnusable(f"what the schema has at `{arguments[1]}` is not a schema") from None

    bounded = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "$ref": reference,
    }
    validator = validators.extend(dialect, bounded)(_without_dialect(schema), registry=Registry())  # type: ignore[no-untyped-call]
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as unresolved:
        raise SchemaUnusable(f"the schema has nothing at `{unresolved.ref}`") from None
    except RecursionError:
        raise SchemaUnusable("the schema's `$ref`s form an endless loop") from None
    return f"at {error.json_path}, {excerpt(error.message, 160)}" if error else None
