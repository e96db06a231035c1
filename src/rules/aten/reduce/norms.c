#include "rules/aten/reduce/norms.h"

#include "rules/aten/view/view.h"

#include <math.h>

static tinfer_status require_real_order(rule_call *call, scalar_value order)
{
    REQUIRE(order->tag != TINFER_COMPLEX, "expected the order of the norm to be a real number");
    return TINFER_OK;
}

tinfer_status output_norm(rule_call *call, tensor self, double order, int_list dims, bool keepdim)
{
    dim_set reduced;

    TRY(reduced_dims(call, self, dims, &reduced));
    if (order < 0 || order == INFINITY)
        TRY(require_filled_dims(call, self, reduced));
    return reduce_dims(call, self, dims, keepdim);
}

/* None stands for the 2-norm, and reads as 0, which has the same shape rule. */
RULE vector_norm(rule_call *call, tensor self, scalar_value order, int_list dims, bool keepdim)
{
    TRY(decline_expanded_destinations(call));
    return output_norm(call, self, scalar_number(call, order), dims, keepdim);
}

tinfer_status require_matrix_order(rule_call *call, any_value order)
{
    double size = fabs(scalar_number(call, order));

    if (order->tag == TINFER_STRING) {
        REQUIRE(string_is(order, "fro") || string_is(order, "nuc"),
                "expected the order of the norm to be fro or nuc");
        return TINFER_OK;
    }
    TRY(require_real_order(call, order));
    REQUIRE(size == 1 || size == 2 || size == INFINITY,
            "expected the order of the norm to be 1, 2, inf or their negatives, but got {f}",
            REAL(scalar_number(call, order)));
    return TINFER_OK;
}

/* A negative order takes the least of some sums or singular values, so there must be some. */
static tinfer_status require_candidates(rule_call *call, tensor self, double order, int rows,
                                        int columns)
{
    dim_set needed =
        (order == -1 ? 0 : DIM_BIT(rows)) | (order == -INFINITY ? 0 : DIM_BIT(columns));

    if (order < 0)
        TRY_AS(INDEX_ERROR, require_filled_dims(call, self, needed));
    return TINFER_OK;
}

COLD_RULE matrix_norm(rule_call *call, tensor self, any_value order, int_list dims, bool keepdim)
{
    int rows, columns;

    TRY(require_rank_at_least(call, self, 2));
    REQUIRE(dims.count == 2, "expected 2 dims for a matrix norm, but got {}", dims.count);
    TRY(wrap_dim(call, dims.items[0], self->rank, &rows));
    TRY(wrap_dim(call, dims.items[1], self->rank, &columns));
    TRY(require_matrix_order(call, order));
    TRY(require_candidates(call, self, scalar_number(call, order), rows, columns));
    if (!keepdim || out_argument(call) ||
        !(string_is(order, "nuc") || fabs(scalar_number(call, order)) == 2))
        return reduce_dims(call, self, dims, keepdim);
    /* Singular values are taken with the two dims moved to the end. */
    LET(matrices, movedim(call, self, dims, DIMS(-2, -1)));
    LET(norms, reduce_dims(call, matrices, DIMS(-2, -1), true));
    return movedim(call, norms, DIMS(-2, -1), dims);
}

COLD_RULE linalg_norm(rule_call *call, tensor self, any_value order, int_list dims, bool keepdim)
{
    if (dims.given)
        REQUIRE(dims.count == 1 || dims.count == 2, "expected 1 or 2 dims, but got {}", dims.count);
    else if (!is_none(order))
        TRY(require_rank_between(call, self, 1, 2));
    if (order->tag == TINFER_STRING ||
        (!is_none(order) && (dims.given ? dims.count : self->rank) == 2))
        return matrix_norm(call, self, order, dims.given ? dims : DIMS(0, 1), keepdim);
    return vector_norm(call, self, order, dims, keepdim);
}

COLD_RULE frobenius_norm(rule_call *call, tensor self, int_list dims, bool keepdim)
{
    REQUIRE(dims.count <= 2, "expected at most 2 dims, but got {}", dims.count);
    TRY(decline_expanded_destinations(call));
    return reduce_dims(call, self, dims, keepdim);
}

COLD_RULE norm_except_dim(rule_call *call, tensor v, int64_t power, int64_t dim)
{
    int kept;

    if (power < 0)
        TRY(require_filled_dims(call, v, EVERY_DIM));
    if (dim == -1)
        return output_contiguous(call, NO_DIMS);
    TRY(wrap_real_dim(call, v, dim, &kept));
    TRY(require_filled_dims(call, v, DIM_BIT(kept)));
    if (dim == 0 || dim == v->rank - 1)
        return output_reduced(call, v, ~DIM_BIT(kept), true);
    LET(swapped, transposed(call, v, 0, kept));
    LET(norms, output_reduced(call, swapped, ~DIM_BIT(0), true));
    return transposed(call, norms, 0, kept);
}

COLD_RULE renorm(rule_call *call, tensor self, scalar_value order, int64_t dim,
                 scalar_value maxnorm)
{
    int kept;

    TRY(require_real_order(call, order));
    REQUIRE(scalar_number(call, order) > 0, "expected p to be positive, but got {f}",
            REAL(scalar_number(call, order)));
    REQUIRE(maxnorm->tag != TINFER_COMPLEX && scalar_number(call, maxnorm) >= 0,
            "expected maxnorm to be a real number, 0 or more");
    TRY(require_rank_at_least(call, self, 2));
    TRY(wrap_dim(call, dim, self->rank, &kept));
    if (scalar_number(call, order) == INFINITY)
        TRY(require_filled_dims(call, self, ~DIM_BIT(kept)));
    return output_contiguous(call, sizes_of(self));
}
