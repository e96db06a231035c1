"""Operator schemas, read from the text that PyTorch prints."""

import re
from dataclasses import dataclass
from functools import cached_property

# The arguments of a factory that its out= form lacks, since `out` tells them.
TENSOR_OPTIONS = ("dtype", "layout", "device", "pin_memory")

_SCHEMA = re.compile(r"([\w.]+)::(\w+)(?:\.(\w+))?\((.*?)\) -> (\(.*\)|[^*)].*)")
_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*"|\([^)]*\)|\[[^]]*\]|[^,])+')
_PARAMETER = re.compile(
    r"(?P<type>(?P<base>[\w.]+)(?:\((?P<mark>[^)]*)\))?(?P<suffix>[\d?\[\]]*))"
    r"(?: (?P<name>\w+))?(?:=(?P<default>.*))?"
)


@dataclass(frozen=True)
class Parameter:
    """An argument or a return. In `Tensor(a!)?[] x`, the base is `Tensor` and the mark `a!`."""

    name: str
    type: str
    base: str
    mark: str
    suffix: str
    default: str | None
    keyword_only: bool

    @property
    def is_tensor(self) -> bool:
        return self.base == "Tensor"

    @property
    def is_list(self) -> bool:
        return "[" in self.suffix

    @property
    def is_optional(self) -> bool:
        return self.suffix.endswith("?")

    @property
    def has_optional_items(self) -> bool:
        return self.suffix.startswith("?[")

    @property
    def is_written(self) -> bool:
        return self.is_tensor and "!" in self.mark

    @property
    def is_out(self) -> bool:
        return self.is_written and self.keyword_only

    @property
    def fixed_length(self) -> int:
        """The 2 of `int[2]`, to which a lone number is repeated; 0 when there is none."""
        return int(self.suffix.strip("?[]") or 0)

    @property
    def plain_type(self) -> str:
        """The type without what differs between the variants of an operator."""
        base = {"SymInt": "int", "SymBool": "bool"}.get(self.base, self.base)
        return base + re.sub(r"\d", "", self.suffix)


@dataclass(frozen=True)
class Schema:
    text: str
    domain: str
    name: str
    overload: str
    arguments: tuple[Parameter, ...]
    returns: tuple[Parameter, ...]
    returns_text: str

    @property
    def key(self) -> str:
        """The name within the domain: `add.Tensor`."""
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @cached_property
    def positions(self) -> dict[str, int]:
        return {argument.name: i for i, argument in enumerate(self.arguments)}

    @property
    def inputs(self) -> tuple[Parameter, ...]:
        return tuple(argument for argument in self.arguments if not argument.is_out)

    @property
    def outs(self) -> tuple[Parameter, ...]:
        return tuple(argument for argument in self.arguments if argument.is_out)

    @property
    def destinations(self) -> tuple[Parameter, ...]:
        """Where the results go: the `out=` arguments, or `self` in place, or nowhere."""
        in_place = self.arguments and self.arguments[0].is_written
        returned = not self.returns or self.returns[0].is_written
        return self.outs or (self.arguments[:1] if in_place and returned else ())


def _parameters(text: str) -> tuple[Parameter, ...]:
    parameters = []
    keyword_only = False
    for item in map(str.strip, _ITEM.findall(text)):
        if item == "*":
            keyword_only = True
            continue
        match = _PARAMETER.fullmatch(item)
        if not match:
            raise ValueError(f"cannot read the parameter {item!r}")
        parts = match.groupdict("") | {"default": match["default"]}
        parameters.append(Parameter(**parts, keyword_only=keyword_only))
    return tuple(parameters)


def parse_schema(text: str) -> Schema:
    match = _SCHEMA.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the schema {text!r}")
    domain, name, overload, arguments, returns = match.groups("")
    results = _parameters(returns[1:-1] if returns.startswith("(") else returns)
    return Schema(text, domain, name, overload, _parameters(arguments), results, returns)
