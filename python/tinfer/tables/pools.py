"""The shared arrays of an op_table (src/rules/kit/row.h), each holding an entry only once."""

import ast
from collections.abc import Sequence

from tinfer.tables.bindings import Constant
from tinfer.tables.schema import Parameter

_KINDS = {
    "Tensor": "TENSOR",
    "int": "INT",
    "SymInt": "SYMINT",
    "float": "FLOAT",
    "bool": "BOOL",
    "SymBool": "BOOL",
    "Scalar": "SCALAR",
    "str": "STRING",
    "ScalarType": "DTYPE",
    "Device": "DEVICE",
    "Layout": "LAYOUT",
    "MemoryFormat": "MEMORY_FORMAT",
    "Generator": "GENERATOR",
}


def kind_of(parameter: Parameter) -> str:
    return "KIND_" + _KINDS.get(parameter.base, "OPAQUE")


def c_string(text: str) -> str:
    plain = (32 <= byte < 127 and chr(byte) not in '"\\?' for byte in text.encode())
    pieces = (chr(b) if ok else f"\\{b:03o}" for b, ok in zip(text.encode(), plain, strict=True))
    return f'"{"".join(pieces)}"'


def c_value(constant: Constant, fixed_length: int = 0) -> str:
    value = ast.literal_eval(constant.text)
    plain_type = constant.plain_type.removesuffix("?")
    if value is None:
        return "{TINFER_NONE, 0, {0}}"
    if plain_type == "int[]":
        items = value if isinstance(value, list) else [value] * fixed_length
        array = f"(const int64_t[]){{{', '.join(map(str, items or [0]))}}}"
        return f"{{TINFER_INT_LIST, {len(items)}, {{.integers = {array}}}}}"
    if isinstance(value, str):
        return f"{{TINFER_STRING, {len(value.encode())}, {{.string = {c_string(value)}}}}}"
    if isinstance(value, float) or plain_type == "float":
        return f"{{TINFER_DOUBLE, 0, {{.real = {float(value)!r}}}}}"
    if plain_type == "ScalarType":
        # The library numbers PyTorch's dtypes from 1.
        return f"{{TINFER_DTYPE, 0, {{.integer = {value + 1}}}}}"
    tag = {"MemoryFormat": "MEMORY_FORMAT", "Layout": "LAYOUT"}.get(plain_type, "INT")
    return (
        f"{{TINFER_{'BOOL' if isinstance(value, bool) else tag}, 0, {{.integer = {int(value)}}}}}"
    )


class Pool:
    """An array of C initialisers, to which runs of entries are added."""

    def __init__(self, c_type: str) -> None:
        self.c_type = c_type
        self.entries: list[str] = []
        self._starts: dict[tuple[str, ...], int] = {}

    def add(self, run: Sequence[object]) -> int:
        entries = tuple(map(str, run))
        if entries not in self._starts:
            self._starts[entries] = len(self.entries)
            self.entries += entries
        return self._starts[entries]

    def source(self, name: str) -> str:
        entries = ",\n".join(self.entries) or "{0}"
        return f"static const {self.c_type} {name}[] = {{\n{entries}\n}};\n"


class Strings:
    """Texts one after another, each with its terminator."""

    def __init__(self) -> None:
        self._offsets = {"": 0}
        self._bytes = 1

    def add(self, text: str) -> int:
        if text not in self._offsets:
            self._offsets[text] = self._bytes
            self._bytes += len(text.encode()) + 1
        return self._offsets[text]

    def source(self) -> str:
        return "\n".join(c_string(text + "\0") for text in self._offsets)


class Pools:
    def __init__(self) -> None:
        self.constants = Pool("tinfer_value")
        self.parameters = Pool("parameter")
        self.indices = Pool("uint16_t")
        self._strings = Strings()
        self.string = self._strings.add

    def constant(self, constant: Constant, fixed_length: int = 0) -> int:
        return self.constants.add([c_value(constant, fixed_length)])

    def parameter(self, parameter: Parameter) -> int:
        flags = {
            "TINFER_PARAMETER_OPTIONAL": parameter.is_optional,
            "TINFER_PARAMETER_KEYWORD_ONLY": parameter.keyword_only,
            "TINFER_PARAMETER_ALIASED": bool(parameter.mark),
            "TINFER_PARAMETER_WRITTEN": parameter.is_written,
            "TINFER_PARAMETER_LIST": parameter.is_list,
            "TINFER_PARAMETER_TENSOR": parameter.is_tensor,
            "PARAMETER_OPTIONAL_ITEMS": parameter.has_optional_items,
        }
        default = "NO_DEFAULT"
        if parameter.default is not None:
            constant = Constant(parameter.default, parameter.plain_type)
            default = str(self.constant(constant, parameter.fixed_length))
        texts = (parameter.name, parameter.type, parameter.default or "")
        fields = [*map(self.string, texts), default, kind_of(parameter), c_flags(flags)]
        return self.parameters.add([c_struct([*fields, parameter.fixed_length])])

    def source(self) -> str:
        pools = ("constants", "parameters", "indices")
        return f"static const char strings[] =\n{self._strings.source()};\n" + "".join(
            getattr(self, name).source(name) for name in pools
        )


def c_flags(flags: dict[str, bool]) -> str:
    return " | ".join(name for name, is_set in flags.items() if is_set) or "0"


def c_block(statements: list[str]) -> str:
    return "{\n" + "".join(f"    {statement}\n" for statement in statements) + "}\n"


def c_struct(fields: Sequence[object]) -> str:
    return "{" + ", ".join(map(str, fields)) + "}"
