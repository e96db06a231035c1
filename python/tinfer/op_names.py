"""The ways in which `infer` is told an operator."""

import torch
from torch._library.custom_ops import CustomOpDef
from torch._ops import OperatorBase, OpOverload, OpOverloadPacket


def locate(op: object) -> tuple[str, str | None] | None:
    """The dispatcher's name of an operator, and its overload unless the arguments are to choose.

    None for a higher-order operator, which has no schema."""
    if isinstance(op, CustomOpDef):
        op = op._opoverload
    if isinstance(op, OpOverload):
        return op._schema.name, op._schema.overload_name
    if isinstance(op, OpOverloadPacket):
        return op._qualified_op_name, None
    if isinstance(op, OperatorBase):
        return None
    if not isinstance(op, str):
        raise TypeError(f"expected a torch.ops overload or its name, but got {op!r}")

    spelled = op.strip().removeprefix("torch.ops.").removeprefix("torch._ops.")
    domain, colons, rest = spelled.rpartition("::")
    first, dot, others = rest.partition(".")
    if not colons:
        names_domain = bool(dot) and not hasattr(torch.ops.aten, first)
        domain, rest = (first, others) if names_domain else ("aten", rest)
    name, dot, overload = rest.partition(".")
    return f"{domain}::{name}", ("" if overload == "default" else overload) if dot else None
