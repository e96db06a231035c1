/* Operators that a user registers with a context. Their rows have OP_CUSTOM set and no `typing`. */
#ifndef TINFER_INFER_CUSTOM_H
#define TINFER_INFER_CUSTOM_H

#include <tinfer/rule.h>

#include "infer/context.h"
#include "rules/kit/dtype_rule.h"

/* What the row does not hold. Any may be null. */
typedef struct custom_rules {
    const dtype_rule *dtypes; /* one for each return */
    tinfer_shape_rule *shape;
    tinfer_callback *callback;
    void *user;
} custom_rules;

/* How many items each pool of a row's table has. */
typedef struct pool_sizes {
    size_t strings, constants, parameters, indices;
} pool_sizes;

/* Adds a copy of the row and of all that it points to. `op` may be null. */
tinfer_status custom_op_add(tinfer_context *context, const tinfer_op *row, pool_sizes sizes,
                            custom_rules rules, const tinfer_op **op, tinfer_error *error);

const tinfer_op *custom_op_find(const tinfer_context *context, const char *domain, const char *name,
                                const char *overload);

/* In the order of registration: the first after null, null after the last. */
const tinfer_op *custom_op_next(const tinfer_context *context, const tinfer_op *op);

size_t custom_op_count(const tinfer_context *context);

/* Frees all but the first `count`. */
void custom_ops_keep(tinfer_context *context, size_t count);
void custom_ops_free(tinfer_context *context);

/* Evaluates the named dtype rule as a typing_rule would, on arguments that are already bound. */
int custom_op_typing(const tinfer_op *op, const tinfer_value *args, tinfer_dtype default_dtype,
                     tinfer_dtype *dtypes);

/* Null when the operator has none, as no built-in one does. */
tinfer_callback *custom_op_callback(const tinfer_op *op, void **user);

#endif
