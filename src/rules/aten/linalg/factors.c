/* Triangular and orthogonal factors, and what is computed from them. */
#include "rules/aten/linalg/matrices.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"

/* A number for each matrix, such as LAPACK's `info`. */
static tinfer_status output_number_each(rule_call *call, tensor self, bool wanted)
{
    return wanted ? output_contiguous(call, batch_of(self)) : TINFER_OK;
}

/* Cholesky factors and inverses. */
COLD_RULE square_factor(rule_call *call, tensor self, bool with_info)
{
    TRY(require_square(call, self));
    TRY(output_column_major(call, sizes_of(self)));
    return output_number_each(call, self, with_info);
}

COLD_RULE cholesky_inverse(rule_call *call, tensor self)
{
    TRY(require_square(call, self));
    return output_lapack_matrices(call, self, 0, self->dtype);
}

COLD_RULE cholesky(rule_call *call, tensor self)
{
    return is_surely_empty(self) ? output_contiguous(call, sizes_of(self))
                                 : square_factor(call, self, false);
}

/* A factor, and a pivot for each element of its diagonal. */
static tinfer_status packed_factors(rule_call *call, tensor self, bool with_info)
{
    TRY(require_matrices(call, self));
    TRY(output_column_major(call, sizes_of(self)));
    TRY(output_diagonals(call, self));
    return output_number_each(call, self, with_info);
}

COLD_RULE linalg_ldl_factor(rule_call *call, tensor self, bool with_info)
{
    TRY(require_square(call, self));
    return packed_factors(call, self, with_info);
}

static tinfer_status require_pivoting(rule_call *call, tensor self, bool pivot)
{
    REQUIRE(pivot || is_empty(call, self), "LU without pivoting has no CPU kernel");
    return TINFER_OK;
}

COLD_RULE linalg_lu_factor(rule_call *call, tensor self, bool pivot, bool with_info)
{
    TRY(require_pivoting(call, self, pivot));
    return packed_factors(call, self, with_info);
}

static tinfer_status output_unpacked_lu(rule_call *call, tensor self, bool triangles,
                                        bool permutation)
{
    tinfer_dim rows = rows_of(self), inner = diagonal_length(call, self);

    TRY(permutation ? output_batch(call, batch_of(self), DIMS(rows, rows)) : output_omitted(call));
    TRY(triangles ? output_batch(call, batch_of(self), DIMS(rows, inner)) : output_omitted(call));
    return triangles ? output_batch(call, batch_of(self), DIMS(inner, columns_of(self)))
                     : output_omitted(call);
}

COLD_RULE linalg_lu(rule_call *call, tensor self, bool pivot)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_matrices(call, self));
    TRY(require_pivoting(call, self, pivot));
    return output_unpacked_lu(call, self, true, pivot);
}

/* The kernel reads as many pivots as the diagonal is long, for each row that `pivots` has, so a
 * smaller batch of them passes. */
COLD_RULE lu_unpack(rule_call *call, tensor factors, tensor pivots, bool triangles,
                    bool permutation)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_matrices(call, factors));
    if (permutation && !is_surely_empty(factors)) {
        TRY(unchecked(require_rank_between(call, pivots, 1, factors->rank - 1)));
        if (pivots->rank > 1)
            TRY(unchecked(require_rank(call, pivots, factors->rank - 1)));
        for (int i = 2; i <= pivots->rank; i++)
            TRY(unchecked(require_at_least(call, size_at(factors, -i - 1), size_at(pivots, -i),
                                           "each size of the factors' batch")));
        TRY(unchecked(require_at_least(call, size_at(pivots, -1), diagonal_length(call, factors),
                                       "the number of pivots for a matrix")));
    }
    return output_unpacked_lu(call, factors, triangles, permutation);
}

/* `numbers` is 1 for a determinant, and 2 for its sign and logarithm. */
COLD_RULE determinants(rule_call *call, tensor self, int64_t numbers, bool with_factors)
{
    TRY(require_square(call, self));
    TRY(output_contiguous(call, batch_of(self)));
    TRY(output_number_each(call, self, numbers == 2));
    return with_factors ? packed_factors(call, self, false) : TINFER_OK;
}

static tinfer_status output_qr(rule_call *call, tensor self, bool with_q, bool reduced)
{
    tinfer_dim inner;

    TRY(require_matrices(call, self));
    inner = reduced ? diagonal_length(call, self) : rows_of(self);
    TRY(with_q ? output_matrices(call, batch_of(self), rows_of(self), inner)
               : output_omitted(call));
    return output_matrices(call, batch_of(self), inner, columns_of(self));
}

COLD_RULE linalg_qr(rule_call *call, tensor self, string_value mode)
{
    bool complete = string_is(mode, "complete"), r_alone = string_is(mode, "r");

    REQUIRE(complete || r_alone || string_is(mode, "reduced"),
            "expected mode to be reduced, complete or r");
    return output_qr(call, self, !r_alone, !complete);
}

COLD_RULE geqrf(rule_call *call, tensor self)
{
    TRY(require_matrices(call, self));
    LET(reflectors, output_column_major(call, sizes_of(self)));
    LET(tau, output_diagonals(call, self));
    TRY(output_of_lapack(call, reflectors,
                         !is_fit_for_lapack(call, out_argument(call), reflectors, self->dtype) ||
                             !is_fit_for_lapack(call, out_argument_at(call, 1), tau, self->dtype)));
    return output_same(call, tau);
}

COLD_RULE qr(rule_call *call, tensor self, bool some)
{
    return output_qr(call, self, true, some);
}

static tinfer_status require_reflectors(rule_call *call, tensor reflectors, tensor tau)
{
    TRY(require_matrices(call, reflectors));
    TRY(require_dim(call, tau, -1));
    TRY(require_rank(call, tau, reflectors->rank - 1));
    TRY(require_same_leading_sizes(call, reflectors, tau, tau->rank - 1));
    REQUIRE(must_be_at_most(call, size_at(tau, -1), diagonal_length(call, reflectors)),
            "expected {a} to have at most {} scales for a matrix, but got {}", ARG(tau),
            diagonal_length(call, reflectors), size_at(tau, -1));
    return TINFER_OK;
}

COLD_RULE householder_product(rule_call *call, tensor reflectors, tensor tau)
{
    TRY(require_reflectors(call, reflectors, tau));
    REQUIRE(must_be_at_most(call, columns_of(reflectors), rows_of(reflectors)),
            "expected {a} to have no fewer rows than columns, but got {} and {}", ARG(reflectors),
            rows_of(reflectors), columns_of(reflectors));
    return output_lapack_matrices(call, reflectors, 0, reflectors->dtype);
}

COLD_RULE ormqr(rule_call *call, tensor reflectors, tensor tau, tensor other, bool left)
{
    TRY(require_reflectors(call, reflectors, tau));
    TRY(require_size(call, tau, -1, diagonal_length(call, reflectors)));
    TRY(require_rank(call, other, reflectors->rank));
    TRY(require_same_leading_sizes(call, reflectors, other, other->rank - 2));
    TRY(require_same_size(call, reflectors, -2, other, left ? -2 : -1));
    return output_lapack_matrices(call, other, 0, other->dtype);
}

/* Other powers end in a product or an inverse, which casts nothing. */
static bool ends_in_a_copy(int64_t exponent)
{
    uint64_t steps = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent;

    return exponent != -1 && steps != 2 && !(steps & (steps - 1));
}

COLD_RULE matrix_power(rule_call *call, tensor self, int64_t exponent)
{
    TRY(decline_expanded_destinations(call));
    TRY(require_square(call, self));
    if (out_argument(call) && !ends_in_a_copy(exponent))
        TRY(require_same_dtype(call, self, out_argument(call)));
    return exponent == -1 ? output_column_major(call, sizes_of(self))
                          : output_contiguous(call, sizes_of(self));
}

/* Matrices with one element or none are taken elementwise. */
COLD_RULE matrix_exp(rule_call *call, tensor self)
{
    TRY(require_square(call, self));
    if (call->symbols && is_packed(call, self))
        return output_contiguous(call, sizes_of(self));
    if (dim_equal(call, rows_of(self), 0))
        return output_like(call, self, NO_FORMAT);
    if (dim_equal(call, rows_of(self), 1))
        return unary(call, self);
    LET(flat_batch, viewed(call, self, DIMS(-1, rows_of(self), rows_of(self))));
    return output_contiguous(call, sizes_of(self));
}

/* The upper right block of the exponential of [[self^H, grad], [0, self^H]]. */
COLD_RULE matrix_exp_backward(rule_call *call, tensor self, tensor grad)
{
    tinfer_dim size, twice;

    TRY(require_square(call, self));
    TRY(require_expandable(call, grad, sizes_of(self)));
    size = rows_of(self);
    twice = dim_mul(call, size, 2);
    LET(blocks, output_batch(call, batch_of(self), DIMS(twice, twice)));
    LET(upper, narrowed(call, blocks, -2, 0, size));
    return narrowed(call, upper, -1, size, size);
}

COLD_RULE linalg_tensorinv(rule_call *call, tensor self, int64_t leading)
{
    int_list rows, columns;
    shape sizes;

    REQUIRE(leading > 0 && leading <= self->rank, "expected ind in [1, {}], but got {}", self->rank,
            leading);
    rows = sizes_between(self, 0, (int)leading);
    columns = sizes_between(self, (int)leading, self->rank);
    REQUIRE(must_equal(call, product_of(call, rows), product_of(call, columns)),
            "expected {a} to have as many elements before dim {} as from it on, but got {} and {}",
            ARG(self), leading, product_of(call, rows), product_of(call, columns));
    LET(inverse, output_matrices(call, NO_DIMS, product_of(call, rows), product_of(call, rows)));
    shape_set(&sizes, columns);
    shape_append(&sizes, rows);
    return reshaped(call, inverse, shape_sizes(&sizes));
}
