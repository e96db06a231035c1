"""The list of the library's tables, as src/rules/targets/target.h declares it."""

from tinfer.tables.pools import c_string, c_struct
from tinfer.tables.releases import Release, Span
from tinfer.tables.table import Table

# A row has a bit for each.
_MOST_TABLES = 16
# c10::DeviceType, in order. A backend that renames the last has a name of its own.
_DEVICE_TYPES = """cpu cuda mkldnn opengl opencl ideep hip fpga maia xla vulkan metal xpu mps meta
    hpu ve lazy ipu mtia privateuseone""".split()  # noqa: SIM905


def _device_type(table: Table) -> int:
    return _DEVICE_TYPES.index(table.device if table.device in _DEVICE_TYPES else "privateuseone")


def _c_release(release: Release) -> str:
    return "RELEASE({}, {})".format(*release)


def _c_table(span: Span) -> str:
    table = span.table
    releases = map(_c_release, (span.first, span.last))
    probed = _c_release(table.release) if span.is_probed else 0
    names = map(c_string, (table.device, table.name * span.is_probed))
    return c_struct([_device_type(table), *releases, probed, *names])


def tables_source(spans: list[Span], default: Table) -> tuple[str, str]:
    """The source and its header."""
    if len(spans) > _MOST_TABLES:
        raise ValueError(f"{len(spans)} tables are more than the limit of {_MOST_TABLES}")
    source = "\n".join(
        [
            '#include "rules/targets/target.h"\n',
            "const typing_table typing_tables[] = {",
            ",\n".join(map(_c_table, spans)),
            "};",
            f"const size_t typing_table_count = {len(spans)};",
            f"const char default_torch_version[] = {c_string(default.torch_version)};\n",
        ]
    )
    number = next(i for i, span in enumerate(spans) if span.table is default)
    macros = {
        "DEFAULT_RELEASE": _c_release(default.release),
        "DEFAULT_TABLE": 1 << number,
        "DEVICES_WITH_TABLES": sum({1 << _device_type(span.table) for span in spans}),
    }
    return source, "".join(f"#define {name} {value}\n" for name, value in macros.items())
