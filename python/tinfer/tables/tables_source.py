"""The list of the library's tables, as src/rules/targets/target.h declares it."""

from tinfer.tables.pools import c_string
from tinfer.tables.table import Table


def tables_source(table: Table) -> dict[str, str]:
    major, minor = table.torch_version.split(".")[:2]
    release = f"RELEASE({major}, {minor})"
    source = f"""#include "rules/targets/target.h"

const typing_table typing_tables[] = {{
{{DEVICE_CPU, RELEASE({major}, 0), RELEASE({major}, 999), {release}, "cpu-{major}.{minor}"}}
}};
const size_t typing_table_count = 1;
const char default_torch_version[] = {c_string(table.torch_version)};
"""
    return {"aten_tables.c": source, "aten_tables.h": f"#define DEFAULT_RELEASE {release}\n"}
