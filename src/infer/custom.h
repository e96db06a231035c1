/* Operators that a user registers with a context. Their rows have OP_CUSTOM set and no `typing`. */
#ifndef TINFER_INFER_CUSTOM_H
#define TINFER_INFER_CUSTOM_H

#include "infer/context.h"

const tinfer_op *custom_op_find(const tinfer_context *context, const char *domain, const char *name,
                                const char *overload);

/* In the order of registration: the first after null, null after the last. */
const tinfer_op *custom_op_next(const tinfer_context *context, const tinfer_op *op);

void custom_ops_free(tinfer_context *context);

/* Evaluates the named dtype rule as a typing_rule would, on arguments that are already bound. */
int custom_op_typing(const tinfer_op *op, const tinfer_value *args, tinfer_dtype default_dtype,
                     tinfer_dtype *dtypes);

/* Null when the operator has none, as no built-in one does. */
tinfer_callback *custom_op_callback(const tinfer_op *op, void **user);

#endif
