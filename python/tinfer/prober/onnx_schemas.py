"""Writes the table of ONNX's schemas from the installed onnx package: facts, and no doc text.

scripts/python -m tinfer.prober.onnx_schemas > src/rules/onnx/onnx-1.22.table
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper

from tinfer import native
from tinfer.tables.onnx_table import FORMAT

_NOTATION, _ONNX = 0, 4  # of tinfer_naming


def _dtype(onnx_name: str) -> str:
    library = native.library()
    for dtype in range(1, 64):
        if library.tinfer_dtype_name(dtype, _ONNX) == onnx_name.upper().encode():
            return str(library.tinfer_dtype_name(dtype, _NOTATION).decode())
    raise ValueError(f"tinfer has no dtype for ONNX's {onnx_name}")


def types_text(allowed: Iterable[str]) -> str:
    """tensor(float), tensor(double) and seq(tensor(float)) become "f32|f64 seq(f32)"."""
    forms: dict[str, list[str]] = {}
    for name in allowed:
        bare = re.sub(r"(?:sparse_)?tensor\((\w+)\)", r"\1", name).replace(" ", "")
        bare = re.sub(r"\w+(?![\w(])", lambda word: _dtype(word[0]), bare)
        element = re.findall(r"\w+", bare)[-1]
        forms.setdefault("{}".join(bare.rsplit(element, 1)), []).append(element)
    ordered = sorted(forms, key=lambda form: (len(form), form))
    return " ".join(form.format("|".join(sorted(forms[form]))) for form in ordered)


def _formal(role: str, formal: Any, variables: set[str]) -> str:
    variable = formal.type_str if formal.type_str in variables else types_text([formal.type_str])
    marks = {
        "optional": formal.option.name == "Optional" or formal.min_arity == 0,
        "variadic": formal.option.name == "Variadic",
        "heterogeneous": not formal.is_homogeneous,
        "differentiable": formal.differentiation_category.name == "Differentiable",
        "nondifferentiable": formal.differentiation_category.name == "NonDifferentiable",
    }
    return " ".join([role, formal.name, variable, *(mark for mark in marks if marks[mark])])


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(str(np.float32(value)))
    return value.decode() if isinstance(value, bytes) else value


def _attribute(attribute: Any) -> str:
    line = f"attribute {attribute.name} {attribute.type.name.lower()}"
    if attribute.required:
        return line
    default = attribute.default_value
    value = helper.get_attribute_value(default) if default.type else None
    return f"{line} = {json.dumps(_plain(value))}"


def _is_random(schema: Any) -> bool:
    """ONNX's own flag is also set for operators such as Range and If. A hash has a seed too."""
    names = [*schema.attributes, *(formal.name for formal in schema.inputs)]
    return not {"seed", "ratio"}.isdisjoint(names) and schema.name != "MurmurHash3"


def _facts(schema: Any) -> Iterator[str]:
    tags = {
        "function": schema.has_function or schema.has_context_dependent_function,
        "context_dependent": schema.has_context_dependent_function,
        "deprecated": schema.deprecated,
        "experimental": schema.support_level.name == "EXPERIMENTAL",
        "random": _is_random(schema),
    }
    if any(tags.values()):
        yield "tags " + " ".join(tag for tag in tags if tags[tag])
    variables = {constraint.type_param_str for constraint in schema.type_constraints}
    yield from (_formal("input", formal, variables) for formal in schema.inputs)
    yield from (_attribute(attribute) for _, attribute in sorted(schema.attributes.items()))
    yield from (_formal("output", formal, variables) for formal in schema.outputs)
    for constraint in schema.type_constraints:
        yield f"type {constraint.type_param_str} {types_text(constraint.allowed_type_strs)}"


def schema_lines(schemas: Iterable[Any]) -> Iterator[str]:
    for schema in sorted(schemas, key=lambda s: (s.domain, s.name, s.since_version)):
        yield from ("", f"{schema.domain or 'ai.onnx'}::{schema.name}-{schema.since_version}")
        yield from (f"  {fact}" for fact in _facts(schema))


def table_text() -> str:
    schemas = defs.get_all_schemas_with_history()
    lines = [f"# ONNX {onnx.__version__}, written by tinfer.prober.onnx_schemas", FORMAT]
    for domain, (_, newest) in sorted(defs.C.schema_version_map().items()):
        if any(schema.domain == domain for schema in schemas):
            lines.append(f"opset {domain or 'ai.onnx'} {newest}")
    return "\n".join([*lines, *schema_lines(schemas)]) + "\n"


if __name__ == "__main__":
    sys.stdout.write(table_text())
