"""Reads src/rules/targets/devices.txt: which operators are portable, and where tensors may be."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tinfer.tables.schema import Schema

_PORTABLE, _ANY_OPERATOR = "portable", "*"
# As src/rules/kit/row.h names them. The first that an argument has counts.
_PLACES = {
    "anywhere": "PLACE_ANYWHERE",
    "also-on-cpu": "PLACE_ALSO_ON_CPU",
    "on-cpu": "PLACE_ON_CPU",
    "index-like": "PLACE_INDEX_LIKE",
}


def _names(schema: Schema) -> set[str]:
    functional = schema.name.removesuffix("_")
    return {functional, functional.removesuffix("_copy"), _ANY_OPERATOR}


def _tensors(schema: Schema) -> list[str]:
    """A name for each argument and return; an empty one for those that are no tensors."""
    returns = [str(i) for i in range(len(schema.returns))]
    return [argument.name * argument.is_tensor for argument in schema.arguments] + returns


@dataclass
class DeviceFacts:
    # For each fact, its operators, each with the tensors that are meant.
    facts: dict[str, dict[str, list[str]]] = field(default_factory=dict)

    def is_portable(self, schema: Schema) -> bool:
        return not _names(schema).isdisjoint(self.facts.get(_PORTABLE, {}))

    def places(self, schema: Schema) -> list[str]:
        """For each argument and return; nothing if all follow the general rule."""
        found = {
            tensor: place
            for fact, place in reversed(_PLACES.items())
            for name in _names(schema)
            for tensor in self.facts.get(fact, {}).get(name, ())
        }
        places = [found.get(tensor, "PLACE_SHARED") for tensor in _tensors(schema)]
        return places if set(places) - {"PLACE_SHARED"} else []

    def unused(self, schemas: Iterable[Schema]) -> list[str]:
        known = {
            (n, t) for schema in schemas for n in _names(schema) for t in ["", *_tensors(schema)]
        }
        return [
            f"{name}({tensor})" if tensor else name
            for operators in self.facts.values()
            for name, tensors in operators.items()
            for tensor in tensors or [""]
            if (name, tensor) not in known
        ]


def read_device_facts(path: Path) -> DeviceFacts:
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    read = DeviceFacts()
    for fact, listed in re.findall(r"^(\S+):(.*(?:\n[ \t]+\S.*)*)", text, re.M):
        if fact != _PORTABLE and fact not in _PLACES:
            raise ValueError(f"{path}: {fact!r} is none of {', '.join([_PORTABLE, *_PLACES])}")
        for name, tensors in re.findall(r"([\w*]+)(?:\(([^)]*)\))?", listed):
            read.facts.setdefault(fact, {})[name] = tensors.replace(",", " ").split()
    return read
