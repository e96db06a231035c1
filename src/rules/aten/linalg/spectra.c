/* Eigenvalues and singular values, and what is computed from them. */
#include "rules/aten/linalg/matrices.h"
#include "rules/aten/reduce/norms.h"
#include "rules/aten/view/view.h"

#include <math.h>

/* `triangle` is None for matrices that need not be Hermitian. */
COLD_RULE linalg_eigvals(rule_call *call, tensor self, string_value triangle)
{
    TRY(require_square(call, self));
    REQUIRE(is_none(triangle) || string_is(triangle, "L") || string_is(triangle, "U") ||
                string_is(triangle, "l") || string_is(triangle, "u"),
            "expected UPLO to be L or U");
    return output_diagonals(call, self);
}

COLD_RULE linalg_eig(rule_call *call, tensor self)
{
    TRY(require_square(call, self));
    TRY(output_diagonals(call, self));
    return output_lapack_matrices(call, self, 1, complex_dtype_of(self->dtype));
}

COLD_RULE linalg_eigh(rule_call *call, tensor self, string_value triangle, bool with_vectors)
{
    TRY(linalg_eigvals(call, self, triangle));
    return with_vectors ? output_column_major(call, sizes_of(self)) : output_omitted(call);
}

COLD_RULE linalg_svdvals(rule_call *call, tensor self, string_value driver)
{
    TRY(require_matrices(call, self));
    REQUIRE(is_none(driver), "expected driver to be None on the CPU");
    return output_diagonals(call, self);
}

COLD_RULE linalg_svd(rule_call *call, tensor self, bool full, bool with_vectors,
                     string_value driver)
{
    tinfer_dim rows, columns;

    TRY(require_matrices(call, self));
    rows = full ? rows_of(self) : diagonal_length(call, self);
    columns = full ? columns_of(self) : diagonal_length(call, self);
    TRY(with_vectors ? output_matrices(call, batch_of(self), rows_of(self), rows)
                     : output_omitted(call));
    TRY(linalg_svdvals(call, self, driver));
    return with_vectors ? output_matrices(call, batch_of(self), columns, columns_of(self))
                        : output_omitted(call);
}

/* Gives V as a lazy adjoint, and square zeros for vectors that are not wanted. */
COLD_RULE svd(rule_call *call, tensor self, bool some, bool with_vectors)
{
    const tinfer_value no_driver = {0};
    tensor adjoint;

    TRY(decline_expanded_destinations(call));
    TRY(require_matrices(call, self));
    if (with_vectors) {
        TRY(linalg_svd(call, self, !some, true, &no_driver));
    } else {
        TRY(output_batch(call, batch_of(self), DIMS(rows_of(self), rows_of(self))));
        TRY(output_diagonals(call, self));
        TRY(output_batch(call, batch_of(self), DIMS(columns_of(self), columns_of(self))));
        if (out_argument(call))
            return TINFER_OK;
    }
    TRY(take_output(call, &adjoint));
    TRY(transposed(call, adjoint, -2, -1));
    if (is_complex(self->dtype))
        last_output(call)->tensor.flags |= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}

/* The tolerances are compared with the singular values, and so broadcast with the batch. */
static tinfer_status tolerant_batch(rule_call *call, tensor self, optional_tensor absolute,
                                    optional_tensor relative, bool hermitian, shape *batch)
{
    TRY(require_matrices(call, self));
    shape_set(batch, batch_of(self));
    if (absolute || relative ? is_empty(call, self) : is_surely_empty(self))
        return TINFER_OK;
    if (hermitian)
        TRY(require_square(call, self));
    if (absolute)
        TRY(broadcast_into(call, batch, sizes_of(absolute), absolute));
    return relative ? broadcast_into(call, batch, sizes_of(relative), relative) : TINFER_OK;
}

/* The kernel first resizes its result to the batch, and then to the broadcast one. */
COLD_RULE linalg_matrix_rank(rule_call *call, tensor self, optional_tensor absolute,
                             optional_tensor relative, bool hermitian)
{
    optional_tensor out = out_argument(call);
    shape batch;

    TRY(tolerant_batch(call, self, absolute, relative, hermitian, &batch));
    LET(ranks, output_contiguous(call, shape_sizes(&batch)));
    if (!out)
        return output_same(call, ranks);
    return same_sizes(call, sizes_of(out), batch_of(self)) &&
                   same_sizes(call, sizes_of(out), sizes_of(ranks))
               ? output_same(call, out)
               : output_argument_as(call, out, ranks);
}

COLD_RULE linalg_pinv(rule_call *call, tensor self, optional_tensor absolute,
                      optional_tensor relative, bool hermitian)
{
    shape batch;

    TRY(tolerant_batch(call, self, absolute, relative, hermitian, &batch));
    return output_batch(call, shape_sizes(&batch), DIMS(columns_of(self), rows_of(self)));
}

/* Every order but 2 and -2 takes an inverse. */
COLD_RULE linalg_cond(rule_call *call, tensor self, any_value order)
{
    TRY(require_matrices(call, self));
    if (!is_none(order))
        TRY(require_matrix_order(call, order));
    if (order->tag == TINFER_STRING ||
        (!is_none(order) && fabs(scalar_number(call, order)) != 2 && !is_surely_empty(self)))
        TRY(require_square(call, self));
    return output_contiguous(call, batch_of(self));
}

COLD_RULE linalg_polar(rule_call *call, tensor self)
{
    TRY(require_matrices(call, self));
    REQUIRE(must_be_at_most(call, columns_of(self), rows_of(self)),
            "expected {a} to have no fewer rows than columns, but got {} and {}", ARG(self),
            rows_of(self), columns_of(self));
    TRY(output_contiguous(call, sizes_of(self)));
    return output_batch(call, batch_of(self), DIMS(columns_of(self), columns_of(self)));
}

COLD_RULE linalg_matrix_sqrth(rule_call *call, tensor self)
{
    TRY(require_square(call, self));
    return output_contiguous(call, sizes_of(self));
}
