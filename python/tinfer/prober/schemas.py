"""The ATen overloads of the installed PyTorch, as table rows that hold no rules yet."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

import torch

from tinfer.tables.schema import Schema, parse_schema
from tinfer.tables.table import Row, Table

TORCH_VERSION = torch.__version__.partition("+")[0]
# The last two repeat the schema, and only since 2.13, so they would keep equal rows apart.
_IDLE_TAGS = ("pt2_compliant_tag", "out", "inplace")


@cache
def overload(key: str) -> torch._ops.OpOverload:
    name, _, overload_name = key.partition(".")
    found: torch._ops.OpOverload = getattr(
        getattr(torch.ops.aten, name), overload_name or "default"
    )
    return found


@cache
def schema_of(key: str) -> Schema:
    return parse_schema(str(overload(key)._schema))


def dispatch_key(device_type: str) -> str:
    """The name of the key that holds a device's kernels: `CUDA`."""
    return str(torch._C._dispatch_key_for_device(device_type))


def _is_native(qualified_name: str) -> bool:
    """Other parts of PyTorch add a few names to the domain, which are not ATen's own."""
    origins = torch._C._dispatch_dump(qualified_name)
    return "RegisterSchema.cpp" in origins and "register_distributed_ops.cpp" not in origins


@cache
def op_keys() -> tuple[str, ...]:
    names = torch._C._dispatch_get_all_op_names()
    native = (name for name in names if name.startswith("aten::") and _is_native(name))
    return tuple(sorted(name.removeprefix("aten::") for name in native))


def matching(patterns: Iterable[str]) -> list[str]:
    """The overloads that shell patterns name; commas part them. A pattern without a dot is matched
    against names, so `add` is all of its overloads, and `add.` only the default one."""
    patterns = [word.removeprefix("aten::") for text in patterns for word in text.split(",")]
    return [
        key
        for key in op_keys()
        for name, _, overload in [key.partition(".")]
        if any(fnmatchcase(f"{name}.{overload}" if "." in p else name, p) for p in patterns)
    ]


def blank_table(device_type: str) -> Table:
    rows = {}
    for key in op_keys():
        tags = sorted(tag.name for tag in overload(key).tags if tag.name not in _IDLE_TAGS)
        rows[key] = Row(schema_of(key), {"tags": [" ".join(tags)] * bool(tags)})
    return Table(TORCH_VERSION, rows, device_type)
