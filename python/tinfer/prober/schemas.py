"""The ATen overloads of the installed PyTorch, as table rows that hold no rules yet."""

import torch

from tinfer.tables.schema import parse_schema
from tinfer.tables.table import Row, Table


def overload(key: str) -> torch._ops.OpOverload:
    name, _, overload_name = key.partition(".")
    found: torch._ops.OpOverload = getattr(
        getattr(torch.ops.aten, name), overload_name or "default"
    )
    return found


def _is_native(qualified_name: str) -> bool:
    """Other parts of PyTorch add a few names to the domain, which are not ATen's own."""
    origins = torch._C._dispatch_dump(qualified_name)
    return "RegisterSchema.cpp" in origins and "register_distributed_ops.cpp" not in origins


def blank_table() -> Table:
    rows = {}
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("aten::") and _is_native(name):
            key = name.removeprefix("aten::")
            op = overload(key)
            tags = sorted(tag.name for tag in op.tags if tag.name != "pt2_compliant_tag")
            rows[key] = Row(parse_schema(str(op._schema)), {"tags": [" ".join(tags)] * bool(tags)})
    return Table(torch.__version__.partition("+")[0], rows)
