/* Operators' names, as people type them and as the notation writes them. */
#ifndef TINFER_NOTATION_OP_NAME_H
#define TINFER_NOTATION_OP_NAME_H

#include "infer/context.h"
#include "types/scanner.h"
#include "types/text.h"

typedef struct named_op {
    const tinfer_op *op; /* the overload that was named, or else the first of the operator's */
    bool exact;
} named_op;

bool read_op_name(scanner *in, const tinfer_context *context, named_op *named);

/* The operator's overload after `op`, or null. */
const tinfer_op *next_overload(const tinfer_context *context, const tinfer_op *op);

/* Fails with `reason` and a list of the overloads from `first` on. */
bool refuse_overloads(scanner *in, const tinfer_context *context, const tinfer_op *first,
                      const char *reason);

/* "aten::add.Tensor" */
void write_op_name(text *out, const tinfer_op *op);

const char *overload_or_default(const tinfer_op *op);

#endif
