"""Writes the table of the schemas that the installed onnxruntime has beyond ONNX's own.

scripts/python -m tinfer.prober.onnx_runtime_schemas > src/rules/onnx/runtime/onnxruntime-1.26.table
"""

import sys
from types import SimpleNamespace
from typing import Any

import onnx
import onnxruntime  # type: ignore[import-untyped]
from onnxruntime.capi import _pybind_state as registry  # type: ignore[import-untyped]

from tinfer.prober.onnx_schemas import schema_lines
from tinfer.tables.onnx_table import FORMAT

# Its other domain, com.ms.internal.nhwc, exists only within a session.
_OWN_DOMAINS = ("com.microsoft", "com.microsoft.nchwc")


def _formal(formal: Any) -> SimpleNamespace:
    return SimpleNamespace(
        name=formal.name,
        type_str=formal.typeStr,
        option=formal.option,
        is_homogeneous=formal.isHomogeneous,
        min_arity=1,
        differentiation_category=onnx.defs.OpSchema.DifferentiationCategory.Unknown,
    )


def _attribute(attribute: Any) -> SimpleNamespace:
    return SimpleNamespace(
        name=attribute.name,
        type=attribute.type,
        required=attribute.required,
        default_value=onnx.AttributeProto.FromString(attribute._default_value),
    )


def _as_in_onnx(schema: Any) -> SimpleNamespace:
    """The registry has the fields of onnx.defs under other names, and tells of no functions."""
    same = ("domain", "name", "since_version", "deprecated", "support_level", "type_constraints")
    return SimpleNamespace(
        **{field: getattr(schema, field) for field in same},
        has_function=False,
        has_context_dependent_function=False,
        inputs=[_formal(formal) for formal in schema.inputs],
        outputs=[_formal(formal) for formal in schema.outputs],
        attributes={name: _attribute(attribute) for name, attribute in schema.attributes.items()},
    )


def table_text() -> str:
    standard = {
        (s.domain, s.name, s.since_version) for s in onnx.defs.get_all_schemas_with_history()
    }
    schemas = [
        _as_in_onnx(s)
        for s in registry.get_all_operator_schema()
        if s.domain in ("", *_OWN_DOMAINS) and (s.domain, s.name, s.since_version) not in standard
    ]
    lines = [
        f"# ONNX Runtime {onnxruntime.__version__}, written by tinfer.prober.onnx_runtime_schemas",
        FORMAT,
    ]
    for domain in _OWN_DOMAINS:
        newest = max(schema.since_version for schema in schemas if schema.domain == domain)
        lines.append(f"opset {domain} {newest}")
    return "\n".join([*lines, *schema_lines(schemas)]) + "\n"


if __name__ == "__main__":
    sys.stdout.write(table_text())
