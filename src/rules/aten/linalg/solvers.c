/* Solutions of linear systems. */
#include "rules/aten/linalg/matrices.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

static tinfer_status joint_batch(rule_call *call, tensor system, tensor sides, shape *batch)
{
    shape_set(batch, batch_of(system));
    return broadcast_into(call, batch, batch_of(sides), sides);
}

/* The sizes of X in AX = B, or with `left` false in XA = B. */
static tinfer_status solution_sizes(rule_call *call, tensor system, tensor sides, bool left,
                                    shape *sizes)
{
    TRY(require_square(call, system));
    TRY(require_matrices(call, sides));
    TRY(require_same_size(call, system, -1, sides, left ? -2 : -1));
    TRY(joint_batch(call, system, sides, sizes));
    shape_append(sizes, DIMS(rows_of(sides), columns_of(sides)));
    return TINFER_OK;
}

/* XA = B is solved as its transpose, which leaves X in rows. */
static tinfer_status output_solution(rule_call *call, const shape *sizes, bool in_columns)
{
    return in_columns ? output_column_major(call, shape_sizes(sizes))
                      : output_contiguous(call, shape_sizes(sizes));
}

/* With LU factors it is the adjoint that is solved, so a complex X is a lazy conjugate. */
static tinfer_status output_lu_solution(rule_call *call, const shape *sizes, tensor sides,
                                        bool left)
{
    TRY(output_solution(call, sizes, left));
    if (left || !is_complex(sides->dtype) || is_empty(call, &last_output(call)->tensor))
        return TINFER_OK;
    if (out_argument(call))
        return decline(
            call,
            "the kernel turns its out= argument into a lazy conjugate, which no rule describes");
    last_output(call)->tensor.flags |= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}

COLD_RULE linalg_solve(rule_call *call, tensor system, tensor sides, bool left, bool with_factors,
                       bool with_info)
{
    bool vectors = holds_vectors(call, system, sides);
    shape sizes;

    REQUIRE(left || !vectors, "expected {a} to hold matrices, since left is False", ARG(sides));
    LET(columns, vectors ? unsqueezed(call, sides, -1) : output_same(call, sides));
    TRY(solution_sizes(call, system, columns, left, &sizes));
    sizes.rank -= vectors;
    TRY(output_lu_solution(call, &sizes, sides, left));
    if (with_factors) {
        TRY(output_column_major(call, sizes_of(system)));
        TRY(output_batch(call, batch_of(system), DIMS(rows_of(system))));
    }
    return with_info ? output_contiguous(call, batch_of(system)) : TINFER_OK;
}

COLD_RULE factored_solution(rule_call *call, tensor factors, optional_tensor pivots, tensor sides,
                            bool left)
{
    shape sizes;

    TRY(solution_sizes(call, factors, sides, left, &sizes));
    if (pivots) {
        TRY(require_dim(call, pivots, -1));
        TRY(require_sizes(call, pivots, sizes_between(factors, 0, factors->rank - 1)));
    }
    TRY(output_lu_solution(call, &sizes, sides, left));
    /* The sides are copied to the destination only if LAPACK can work there. */
    if (pivots && out_argument(call) &&
        identical_dims(strides_of(out_argument(call)), strides_of(&last_output(call)->tensor)))
        TRY(require_out_apart(call, 0, sides));
    return TINFER_OK;
}

COLD_RULE linalg_ldl_solve(rule_call *call, tensor factors, tensor pivots, tensor sides)
{
    TRY(require_square(call, factors));
    TRY(require_dim(call, sides, -2));
    TRY(require_rank(call, pivots, factors->rank - 1));
    /* LAPACK gets this stride as it is, where a single column makes it contiguous all the same. */
    if (factors->strides[factors->rank - 1] == 0 && dim_equal(call, columns_of(factors), 1))
        return decline(call, "whether LAPACK sees the stride 0 of {a} is not known", ARG(factors));
    return factored_solution(call, factors, pivots, sides, true);
}

/* cholesky_solve passes it operands that it has checked and broadcast, so it compares no sizes. */
COLD_RULE cholesky_solve_helper(rule_call *call, tensor factors, tensor sides)
{
    TRY(require_matrices(call, sides));
    TRY(require_matrices(call, factors));
    return output_column_major(call, sizes_of(sides));
}

/* The kernel solves the transposed system where that saves resolving a lazy conjugate. */
COLD_RULE linalg_solve_triangular(rule_call *call, tensor system, tensor sides, bool left)
{
    shape sizes, batch;

    TRY(solution_sizes(call, system, sides, left, &sizes));
    TRY(require_out_apart(call, 0, sides));
    if (!(system->flags & TINFER_TENSOR_CONJUGATE))
        return output_solution(call, &sizes, true);
    TRY(joint_batch(call, system, sides, &batch));
    shape_append(&batch, DIMS(rows_of(system), rows_of(system)));
    LET(spread, expanded(call, system, shape_sizes(&batch)));
    LET(columns, transposed(call, spread, -2, -1));
    return output_solution(call, &sizes, !is_contiguous(call, columns));
}

COLD_RULE triangular_solve(rule_call *call, tensor system, tensor sides)
{
    TRY(factored_solution(call, system, NULL, sides, true));
    return output_matrices(call, batch_of(&last_output(call)->tensor), rows_of(system),
                           rows_of(system));
}

COLD_RULE linalg_tensorsolve(rule_call *call, tensor self, tensor other, int_list dims)
{
    int_list unknowns;
    tinfer_dim count;
    shape last;

    TRY(require_rank_at_least(call, self, other->rank));
    for (last.rank = 0; last.rank < dims.count && last.rank < MAX_RANK;)
        shape_push(&last, self->rank - dims.count + last.rank);
    LET(system, movedim(call, self, dims, shape_sizes(&last)));
    unknowns = sizes_between(system, other->rank, system->rank);
    count = product_of(call, unknowns);
    REQUIRE(must_equal(call, element_count(call, self), dim_mul(call, count, count)) &&
                must_equal(call, element_count(call, other), count),
            "expected as many equations as the {} unknowns, in both {a} and {a}", count, ARG(self),
            ARG(other));
    return output_contiguous(call, unknowns);
}
