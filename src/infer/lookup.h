/* From an operator's handle to its row in a table, and back. */
#ifndef TINFER_INFER_LOOKUP_H
#define TINFER_INFER_LOOKUP_H

#include "infer/context.h"

/* Generated. `op_count` counts the handles, which the other rows follow. */
extern const op_table aten_table;

/* Null where that table lacks the overload. */
static inline const tinfer_op *row_in(const tinfer_op *op, table_set table)
{
    const tinfer_op *row = op;

    while (row->absent_from & table)
        if ((row += row->to_next) == op)
            return NULL;
    return row;
}

static inline const tinfer_op *handle_of(const tinfer_op *row)
{
    return row + row->to_handle;
}

/* The first that tinfer_op_next gives of this name, or null. The others follow it. */
const tinfer_op *first_aten_overload(const tinfer_context *context, const char *name);

#endif
