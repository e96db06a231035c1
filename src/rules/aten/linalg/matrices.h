/* Batches of matrices, as LAPACK's callers check them and make them. */
#ifndef TINFER_RULES_ATEN_LINALG_MATRICES_H
#define TINFER_RULES_ATEN_LINALG_MATRICES_H

#include "rules/kit/rule.h"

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

static inline tinfer_dim diagonal_length(rule_call *call, tensor self)
{
    return dim_min(call, rows_of(self), columns_of(self));
}

tinfer_status require_matrices(rule_call *call, tensor self);
tinfer_status require_square(rule_call *call, tensor self);

/* Whether B in AX = B is a vector, or a batch of them with just the sizes of A's columns. */
static inline bool holds_vectors(rule_call *call, tensor system, tensor sides)
{
    return sides->rank == 1 ||
           same_sizes(call, sizes_of(sides), sizes_between(system, 0, system->rank - 1));
}

/* A value for each element of the diagonal of each matrix. */
tinfer_status output_diagonals(rule_call *call, tensor self);

/* As output_batch, with column-major matrices. */
tinfer_status output_matrices(rule_call *call, int_list batch, tinfer_dim rows, tinfer_dim columns);

/* The older out= kernels let LAPACK write to an argument only if it has LAPACK's dtype, and is
 * empty or has just the sizes and the order of `wanted`. Else they copy to it, resized as
 * contiguous. */
bool is_fit_for_lapack(rule_call *call, optional_tensor out, tensor wanted, tinfer_dtype dtype);

/* The next output, of such a kernel: `wanted`, or with `copied` a contiguous copy. */
tinfer_status output_of_lapack(rule_call *call, tensor wanted, bool copied);

/* The same for column-major matrices like `self`, whose fate no other output shares. */
tinfer_status output_lapack_matrices(rule_call *call, tensor self, int index, tinfer_dtype dtype);

/* What stands for a result that was not asked for. */
tinfer_status output_omitted(rule_call *call);

#endif
