/* Batches of matrices, as LAPACK's callers check them and make them. */
#ifndef TINFER_RULES_LINALG_MATRICES_H
#define TINFER_RULES_LINALG_MATRICES_H

#include "rules/rule.h"

/* These four are for tensors of rank 2 or more. */
static inline int_list batch_of(tensor self)
{
    return sizes_between(self, 0, self->rank - 2);
}

static inline tinfer_dim rows_of(tensor self)
{
    return size_at(self, -2);
}

static inline tinfer_dim columns_of(tensor self)
{
    return size_at(self, -1);
}

static inline tinfer_dim diagonal_length(tensor self)
{
    return rows_of(self) < columns_of(self) ? rows_of(self) : columns_of(self);
}

tinfer_status require_matrices(rule_call *call, tensor self);
tinfer_status require_square(rule_call *call, tensor self);

/* A contiguous tensor with the sizes of `batch` and then those of `item`. */
tinfer_status output_batch(rule_call *call, int_list batch, int_list item);

/* The same with column-major matrices. */
tinfer_status output_matrices(rule_call *call, int_list batch, tinfer_dim rows, tinfer_dim columns);

/* What stands for a result that was not asked for. */
tinfer_status output_omitted(rule_call *call);

#endif
