/* Finding and listing operators: those of the built-in tables, then a context's custom ones. */
#include "infer/custom.h"
#include "rules/onnx/registry.h"

#include <string.h>

static const op_table *const builtin_tables[] = {&aten_table,     &onnx_tables[0], &onnx_tables[1],
                                                 &onnx_tables[2], &onnx_tables[3], &onnx_tables[4],
                                                 &onnx_tables[5]};
enum { BUILTIN_TABLE_COUNT = sizeof builtin_tables / sizeof(const op_table *) };

static int compare_names(const tinfer_op *op, const char *name, const char *overload)
{
    int order = strcmp(op_string(op, op->name), name);

    return order ? order : strcmp(op_string(op, op->overload), overload);
}

static const tinfer_op *find_in_table(const op_table *table, const char *name, const char *overload,
                                      int version)
{
    size_t low = 0, high = table->op_count;

    /* Ends past the last row that does not sort after the one wanted. */
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_names(&table->ops[middle], name, overload);

        if (order < 0 || (order == 0 && (!version || table->ops[middle].version <= version)))
            low = middle + 1;
        else
            high = middle;
    }
    return low && !compare_names(&table->ops[low - 1], name, overload) ? &table->ops[low - 1]
                                                                       : NULL;
}

const tinfer_op *tinfer_op_find(const tinfer_context *context, const char *domain, const char *name,
                                const char *overload, int version)
{
    const tinfer_op *found = NULL;

    overload = overload ? overload : "";
    for (size_t i = 0; i < BUILTIN_TABLE_COUNT && !found; i++)
        if (!strcmp(tinfer_op_domain(builtin_tables[i]->ops), domain))
            found = find_in_table(builtin_tables[i], name, overload, version);
    if (!context || (found && !is_runtime_op(found)))
        return found;

    const tinfer_op *custom = custom_op_find(context, domain, name, overload);
    return custom ? custom : found;
}

const tinfer_op *tinfer_op_next(const tinfer_context *context, const tinfer_op *op)
{
    if (!op)
        return builtin_tables[0]->ops;
    if (op->flags & OP_CUSTOM)
        return custom_op_next(context_or_default(context), op);
    if (op + 1 < op->table->ops + op->table->op_count)
        return op + 1;
    for (size_t i = 1; i < BUILTIN_TABLE_COUNT; i++)
        if (op->table == builtin_tables[i - 1])
            return builtin_tables[i]->ops;
    return custom_op_next(context_or_default(context), NULL);
}
