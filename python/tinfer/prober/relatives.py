"""Which overloads are forms of the same operation."""

import re
from collections import defaultdict
from functools import cache

import torch

from tinfer.prober.schemas import op_keys, overload, schema_of
from tinfer.tables.schema import TENSOR_OPTIONS, Schema

FOREACH = "_foreach_"


@cache
def _view_copies() -> set[str]:
    keys = (key for key in op_keys() if "_copy" in key)
    return {key.partition(".")[0] for key in keys if torch.Tag.view_copy in overload(key).tags}


@cache
def stem(key: str) -> str:
    """The name without the marks of a variant: `add` for `_foreach_add_.List`."""
    name = key.partition(".")[0]
    if name.startswith("__"):
        return re.sub(r"^__i(?=and|or|xor|[lr]shift)", "__", name)
    if name in _view_copies():
        return name.removesuffix("_copy")
    return name.removeprefix(FOREACH).removesuffix("_").removesuffix("_functional")


@cache
def _keys_by_stem() -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key in op_keys():
        groups[stem(key)].append(key)
    return groups


def siblings(key: str) -> list[str]:
    return [other for other in _keys_by_stem()[stem(key)] if other != key]


def _input_types(schema: Schema) -> list[str]:
    return [
        p.plain_type for p in schema.inputs if not (p.keyword_only and p.name in TENSOR_OPTIONS)
    ]


@cache
def functional_form(key: str) -> str | None:
    """The overload that returns what this out= or in-place one writes."""
    schema = schema_of(key)
    if not schema.destinations:
        return None

    def distance(other: Schema) -> tuple[bool, ...]:
        return (
            [p.name for p in other.inputs] != [p.name for p in schema.inputs],
            other.name != schema.name.removesuffix("_"),
            len(other.inputs) != len(schema.inputs),
        )

    candidates = [
        other
        for other in map(schema_of, siblings(key))
        if not other.destinations and _input_types(other) == _input_types(schema)
        if other.name.startswith(FOREACH) == key.startswith(FOREACH)
    ]
    return min(candidates, key=distance).key if candidates else None


def is_pointwise(schema: Schema) -> bool:
    return torch.Tag.pointwise in overload(functional_form(schema.key) or schema.key).tags
