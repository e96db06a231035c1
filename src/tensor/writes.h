/* What a call does to the contents of its arguments. */
#ifndef TINFER_TENSOR_WRITES_H
#define TINFER_TENSOR_WRITES_H

#include "tensor/trace.h"

bool writes_undeclared(const tinfer_op *op, const tinfer_value *args, size_t index);

/* tinfer_call_writes, for an index that is in range. */
static inline bool call_writes(const tinfer_op *op, const tinfer_value *args, size_t index)
{
    unsigned flags = op_parameter(op, index)->flags;

    if (flags & TINFER_PARAMETER_WRITTEN)
        return op->form != FORM_IN_PLACE_VIEW;
    return flags & TINFER_PARAMETER_OPTIONAL && !(op->flags & OP_CUSTOM) &&
           writes_undeclared(op, args, index);
}

/* Whether each spoiled storage among the arguments is overwritten whole, and not read. The step
 * holds storages, not buffers. */
bool needs_no_lost_contents(const tinfer_step *step);

/* After it has run: the storages that it overwrote owe nothing to a write that they had lost. */
void forget_lost_writes(const tinfer_step *step);

#endif
