/* Finding and listing operators: those of the built-in tables, then a context's custom ones. */
#include "infer/lookup.h"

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

const tinfer_op *tinfer_op_in(const tinfer_context *context, const tinfer_op *op)
{
    const tinfer_op *row = row_in(op, context_or_default(context)->target.table);

    return row ? row : op;
}

/* Of the overload's handles, the one with the schema that it has in the context's table. */
static const tinfer_op *handle_in(const tinfer_context *context, const tinfer_op *op)
{
    const tinfer_op *row = row_in(op, context_or_default(context)->target.table);

    return row ? handle_of(row) : NULL;
}

const tinfer_op *tinfer_op_find(const tinfer_context *context, const char *domain, const char *name,
                                const char *overload, int version)
{
    const tinfer_op *found = NULL;

    overload = overload ? overload : "";
    for (size_t i = 0; i < BUILTIN_TABLE_COUNT && !found; i++)
        if (!strcmp(tinfer_op_domain(builtin_tables[i]->ops), domain))
            found = find_in_table(builtin_tables[i], name, overload, version);
    /* With no context there is no release to leave an operator out. */
    if (found && (context || handle_in(context, found)))
        found = handle_in(context, found);
    if (!context || (found && !is_runtime_op(found)))
        return found;

    const tinfer_op *custom = custom_op_find(context, domain, name, overload);
    return custom ? custom : found;
}

static const tinfer_op *next_of_any_release(const tinfer_context *context, const tinfer_op *op)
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

const tinfer_op *tinfer_op_next(const tinfer_context *context, const tinfer_op *op)
{
    op = op ? handle_of(op) : NULL;
    do
        op = next_of_any_release(context, op);
    while (op && handle_in(context, op) != op);
    return op;
}

const tinfer_op *first_aten_overload(const tinfer_context *context, const char *name)
{
    const tinfer_op *first = aten_table.ops, *end = first + aten_table.op_count;

    for (const tinfer_op *last = end; first < last;) {
        const tinfer_op *middle = first + (last - first) / 2;

        if (strcmp(op_string(middle, middle->name), name) < 0)
            first = middle + 1;
        else
            last = middle;
    }
    for (; first < end && !strcmp(op_string(first, first->name), name); first++)
        if (handle_in(context, first) == first)
            return first;
    return NULL;
}
