"""The shape families, found by their prototypes in the C source, and the C that calls them."""

import re
from dataclasses import dataclass
from pathlib import Path

from tinfer.tables.schema import Parameter


@dataclass(frozen=True)
class OperandType:
    """A C type that a family may take: how it is made from a value, and from which values."""

    letter: str
    conversion: str
    plain_types: tuple[str, ...] | None  # None takes any

    def takes(self, plain_type: str) -> bool:
        return self.plain_types is None or plain_type in self.plain_types

    @property
    def is_optional(self) -> bool:
        return self.plain_types is None or any(name.endswith("?") for name in self.plain_types)


_INTEGER = OperandType("i", "{}->as.integer", ("int",))
_ANY = OperandType("v", "{}", None)
OPERAND_TYPES = {
    "tensor": OperandType("t", "{}->as.tensor", ("Tensor",)),
    "optional_tensor": OperandType("T", "as_optional_tensor({})", ("Tensor", "Tensor?")),
    "tensor_list": OperandType("l", "as_tensor_list({})", ("Tensor[]", "Tensor?[]")),
    "int64_t": _INTEGER,
    "tinfer_dim": _INTEGER,
    "optional_int": OperandType("I", "as_optional_int({})", ("int", "int?")),
    "int_list": OperandType("n", "as_int_list({})", ("int[]", "int[]?", "int", "int?")),
    "double": OperandType("f", "{}->as.real", ("float",)),
    "optional_double": OperandType("F", "as_optional_double({})", ("float", "float?")),
    "bool": OperandType("b", "as_bool({})", ("bool", "bool?")),
    "tinfer_dtype": OperandType("d", "as_dtype({})", ("ScalarType", "ScalarType?")),
    "memory_format": OperandType("m", "as_memory_format({})", ("MemoryFormat", "MemoryFormat?")),
    "scalar_value": _ANY,
    "string_value": _ANY,
    "any_value": _ANY,
}

_DEFINITION = re.compile(r"^(COLD_|HOT_)?RULE\s+(\w+)\(\s*rule_call \*call([^)]*)\)\s*\{", re.M)


@dataclass(frozen=True)
class Family:
    name: str
    operands: dict[str, str]  # each name with its C type
    cold: bool
    hot: bool

    @property
    def prototype(self) -> str:
        return f"tinfer_status {self.name}({', '.join(['rule_call *', *self.operands.values()])});"

    def takes(self, operand: str, argument: Parameter) -> bool:
        return OPERAND_TYPES[self.operands[operand]].takes(argument.plain_type)


def read_families(sources: list[Path]) -> list[Family]:
    families = []
    for source in sources:
        for kind, name, parameters in _DEFINITION.findall(source.read_text(encoding="utf-8")):
            operands = {}
            for parameter in parameters.split(",")[1:]:
                c_type, _, operand = " ".join(parameter.split()).rpartition(" ")
                if c_type not in OPERAND_TYPES:
                    raise ValueError(f"{source}: {name} takes {c_type}, which cannot be bound")
                operands[operand] = c_type
            families.append(Family(name, operands, kind == "COLD_", kind == "HOT_"))
    return sorted(families, key=lambda family: family.name)


def rule_name(family: str) -> str:
    return f"bound_{family}"


def _shape_rule(family: Family) -> str:
    c_types = list(family.operands.values())
    operands = [
        OPERAND_TYPES[c_type].conversion.format(
            f"(&args[bound[{i}]])"
            if c_type in ("tensor", "tensor_list")
            else f"bound_operand(call, args, bound[{i}])"
        )
        for i, c_type in enumerate(c_types)
    ]
    attribute = "__attribute__((cold)) " if family.cold else ""
    return (
        f"{family.prototype}\n"
        f"{attribute}tinfer_status {rule_name(family.name)}"
        "(rule_call *call, const tinfer_value *args, const uint16_t *bound)\n"
        f"{{\n    (void)args, (void)bound;\n"
        f"    return {family.name}({', '.join(['call', *operands])});\n}}\n"
    )


def families_source(families: list[Family]) -> str:
    entries = [
        f'    {{"{family.name}", '
        f'"{"".join(OPERAND_TYPES[c_type].letter for c_type in family.operands.values())}", '
        f"{rule_name(family.name)}}},"
        for family in families
    ]
    return "\n".join(
        [
            '#include "rules/kit/operands.h"\n',
            *map(_shape_rule, families),
            "const shape_family shape_families[] = {",
            *entries,
            "};",
            f"const size_t shape_family_count = {len(families)};\n",
        ]
    )
