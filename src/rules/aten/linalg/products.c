/* Products of vectors, and of tensors of any rank. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"
#include "rules/targets/kernels.h"

/* A negated operand reaches the kernel as a plain clone. */
static bool arrives_conjugated(tensor self)
{
    return (self->flags & LAZY_FLAGS) == TINFER_TENSOR_CONJUGATE;
}

/* BLAS conjugates one operand at most, so for both the kernel conjugates the result, lazily. */
tinfer_status output_dot(rule_call *call, tensor left, tensor right, bool conjugates)
{
    TRY(output_contiguous(call, NO_DIMS));
    if (arrives_conjugated(left) != conjugates && arrives_conjugated(right))
        last_output(call)->tensor.flags |= TINFER_TENSOR_CONJUGATE;
    return TINFER_OK;
}

RULE dot_product(rule_call *call, tensor left, tensor right, bool conjugates)
{
    TRY(require_rank(call, left, 1));
    TRY(require_sizes(call, right, sizes_of(left)));
    return output_dot(call, left, right, conjugates);
}

RULE mv(rule_call *call, tensor matrix, tensor vector)
{
    TRY(require_dim(call, matrix, 0));
    TRY(require_rank(call, matrix, 2));
    TRY(require_rank(call, vector, 1));
    TRY(require_same_size(call, matrix, 1, vector, 0));
    return output_contiguous(call, DIMS(matrix->sizes[0]));
}

static bool is_nonzero(rule_call *call, scalar_value number)
{
    if (number->tag == TINFER_INT)
        return !dim_equal(call, number->as.integer, 0);
    return scalar_real(number) != 0 ||
           (number->tag == TINFER_COMPLEX && number->as.complex_number->imag != 0);
}

/* The kernels start by copying a bias that counts, broadcast, to the last output. */
static tinfer_status require_out_apart_from_bias(rule_call *call, tensor bias, scalar_value beta)
{
    if (!out_argument(call) || !bias->storage || !is_nonzero(call, beta))
        return TINFER_OK;
    LET(spread, expanded(call, bias, sizes_of(&last_output(call)->tensor)));
    return require_out_apart(call, 0, spread);
}

/* addmm and baddbmm, for matrices of this rank. */
RULE biased_product_out(rule_call *call, int64_t rank, tensor left, tensor right, tensor bias,
                        scalar_value beta)
{
    TRY(rank == 2 ? matrix_product(call, left, right, bias)
                  : batched_product(call, left, right, bias));
    return require_out_apart_from_bias(call, bias, beta);
}

/* For an empty matrix the kernel scales the bias alone, and the result is resized to that. */
RULE addmv(rule_call *call, tensor matrix, tensor vector, tensor bias, scalar_value beta)
{
    TRY(require_rank(call, matrix, 2));
    /* The kernel's message about sizes that do not fit quotes the bias's. */
    if (!bias->rank && vector->rank == 1)
        TRY_AS(INDEX_ERROR, require_same_size(call, matrix, 1, vector, 0));
    LET(product, mv(call, matrix, vector));
    TRY(require_expandable(call, bias, sizes_of(product)));
    if (call->op->form == FORM_IN_PLACE && is_surely_empty(matrix))
        TRY(unchecked(require_no_overlap(call, bias)));
    if (!identical_dims(sizes_of(bias), sizes_of(product)) && is_nonzero(call, beta) &&
        is_empty(call, matrix))
        return output_contiguous(call, sizes_of(bias));
    TRY(output_same(call, product));
    /* Only the copy of the bias minds an expanded destination. */
    if (out_argument(call) && !is_nonzero(call, beta))
        return decline_expanded_destinations(call);
    return require_out_apart_from_bias(call, bias, beta);
}

/* Given two dense matrices, _sparse_mm multiplies their transposes. */
RULE sparse_mm(rule_call *call, tensor left, tensor right)
{
    TRY(require_dim(call, left, -2));
    TRY(require_dim(call, right, -2));
    LET(product, matrix_product(call, left, right, NULL));
    return output_column_major(call, sizes_of(product));
}

RULE addbmm(rule_call *call, tensor left, tensor right, tensor bias, scalar_value beta)
{
    TRY(require_dim(call, left, 1));
    TRY(require_dim(call, right, 2));
    TRY(require_rank(call, left, 3));
    TRY(require_sizes(call, right, DIMS(left->sizes[0], left->sizes[2], right->sizes[2])));
    TRY(require_expandable(call, bias, DIMS(left->sizes[1], right->sizes[2])));
    TRY(output_contiguous(call, DIMS(left->sizes[1], right->sizes[2])));
    return require_out_apart_from_bias(call, bias, beta);
}

/* addbmm_ resizes a bias that needs broadcasting. */
RULE addbmm_in_place(rule_call *call, tensor left, tensor right, tensor bias, scalar_value beta)
{
    LET(sum, addbmm(call, left, right, bias, beta));
    if (!same_sizes(call, sizes_of(sum), sizes_of(bias))) {
        /* The kernel then copies the bias onto its own elements, under other strides. */
        if (dim_equal(call, element_count(call, bias), element_count(call, sum)))
            return decline(call,
                           "whether the kernel sees {a} overlap itself once resized is not known",
                           ARG(bias));
        return output_argument_as(call, bias, sum);
    }
    /* Without a batch, beta decides whether an expanded bias is noticed. */
    TRY(left->sizes[0] ? require_no_overlap(call, bias)
                       : unchecked(require_no_overlap(call, bias)));
    return output_same(call, sum);
}

RULE outer_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    TRY(require_rank(call, left, 1));
    TRY(require_rank(call, right, 1));
    LET(column, reshaped(call, left, DIMS(left->sizes[0], 1)));
    if (!bias)
        return binary(call, column, right);
    TRY(require_expandable(call, bias, DIMS(left->sizes[0], right->sizes[0])));
    LET(spread, expanded(call, bias, DIMS(left->sizes[0], right->sizes[0])));
    TRY(require_out_apart(call, 0, spread));
    TRY(require_out_apart(call, 0, column));
    TRY(require_out_apart(call, 0, right));
    return ternary(call, spread, column, right);
}

COLD_RULE cross_product(rule_call *call, tensor left, tensor right, optional_int dim)
{
    int along = 0;

    TRY(require_rank(call, right, left->rank));
    TRY(dim.given ? require_dim(call, left, 0) : require_rank_at_least(call, left, 1));
    while (!dim.given && along < left->rank - 1 && !usually_equal(call, left->sizes[along], 3))
        along++;
    if (dim.given)
        TRY(wrap_dim(call, dim.value, left->rank, &along));
    TRY(require_size(call, left, along, 3));
    TRY(require_size(call, right, along, 3));
    TRY(contiguous_broadcast(call, left, right));
    TRY(require_disjoint(call, left));
    return require_disjoint(call, right);
}

static tinfer_dim padded_size(tensor self, int rank, int dim)
{
    return dim < rank - self->rank ? 1 : size_at(self, dim - rank);
}

/* The product takes its layout from the operands, and may then allow no view as a whole. */
COLD_RULE kron(rule_call *call, tensor left, tensor right)
{
    int rank = left->rank > right->rank ? left->rank : right->rank;
    shape left_sizes, right_sizes, sizes;

    if (2 * rank > MAX_RANK)
        return over_limit(call, "a step along the way passes the rank limit of {}", MAX_RANK);
    left_sizes.rank = right_sizes.rank = sizes.rank = 0;
    for (int i = 0; i < rank; i++) {
        tinfer_dim blocks = padded_size(left, rank, i), block = padded_size(right, rank, i);

        shape_append(&left_sizes, DIMS(blocks, 1));
        shape_append(&right_sizes, DIMS(1, block));
        shape_push(&sizes, dim_mul(call, blocks, block));
    }
    if (call->op->form == FORM_OUT)
        return output_contiguous(call, shape_sizes(&sizes));
    LET(spread_left, viewed(call, left, shape_sizes(&left_sizes)));
    LET(spread_right, viewed(call, right, shape_sizes(&right_sizes)));
    LET(product, binary(call, spread_left, spread_right));
    return viewed(call, product, shape_sizes(&sizes));
}

/* Only the first and the last may be vectors. With an empty factor, the cheapest order of products
 * has none that reaches a kernel. */
COLD_RULE linalg_multi_dot(rule_call *call, tensor_list factors)
{
    bool reaches_a_kernel = true;
    tensor first, last;

    TRY(decline_expanded_destinations(call));
    REQUIRE(factors.count >= 2, "expected at least 2 tensors, but got {}", factors.count);
    for (int i = 0; i < factors.count; i++) {
        bool is_end = i == 0 || i == factors.count - 1;

        TRY(require_rank_between(call, tensor_at(factors, i), is_end ? 1 : 2, 2));
        if (i > 0)
            TRY(require_same_size(call, tensor_at(factors, i - 1), -1, tensor_at(factors, i), 0));
        reaches_a_kernel = reaches_a_kernel && !is_surely_empty(tensor_at(factors, i));
    }
    first = tensor_at(factors, 0);
    last = tensor_at(factors, factors.count - 1);
    if (reaches_a_kernel)
        TRY(require_kernel(call, MM_KERNEL, first->dtype));
    return output_batch(call, sizes_between(first, 0, first->rank - 1),
                        sizes_between(last, 1, last->rank));
}

COLD_RULE chain_matmul(rule_call *call, tensor_list matrices)
{
    REQUIRE(matrices.count > 0, "expected at least one matrix");
    for (int i = 0; i < matrices.count; i++)
        TRY(require_rank(call, tensor_at(matrices, i), 2));
    if (matrices.count > 1)
        return linalg_multi_dot(call, matrices);
    return out_argument(call) ? output_contiguous(call, sizes_of(tensor_at(matrices, 0)))
                              : output_like(call, tensor_at(matrices, 0), NO_FORMAT);
}

/* The kernel sums as many rows of the input as a row has coefficients, and counts neither. */
COLD_RULE compute_linear_combination(rule_call *call, tensor input, tensor coefficients)
{
    optional_tensor out = out_argument(call);
    shape sizes;

    TRY(require_rank_at_least(call, input, 1));
    if (call->op->form != FORM_OUT)
        TRY(require_filled_dims(call, input, EVERY_DIM));
    TRY(require_dim(call, coefficients, 1));
    TRY(unchecked(require_filled_dims(call, input, DIM_BIT(0))));
    TRY(unchecked(require_filled_from(call, coefficients, 1)));
    shape_set(&sizes, sizes_of(input));
    sizes.sizes[0] = coefficients->sizes[0];
    LET(sums, output_contiguous(call, shape_sizes(&sizes)));
    if (out && !same_sizes(call, sizes_of(out), sizes_of(sums)) &&
        (out->rank > sums->rank || require_expandable(call, sums, sizes_of(out)) == TINFER_OK))
        return decline(call, "whether the kernel broadcasts its sums to {a} is not known",
                       ARG(out));
    return output_same(call, sums);
}

COLD_RULE bilinear(rule_call *call, tensor left, tensor right, tensor weight, optional_tensor bias)
{
    shape sizes;

    TRY(require_dim(call, left, -1));
    TRY(require_dim(call, weight, 2));
    TRY(is_surely_empty(left) || is_surely_empty(weight) ? unchecked(require_rank(call, weight, 3))
                                                         : require_rank(call, weight, 3));
    TRY(require_same_size(call, left, -1, weight, 1));
    shape_set(&sizes, sizes_of(left));
    sizes.sizes[left->rank - 1] = weight->sizes[2];
    TRY(require_sizes(call, right, shape_sizes(&sizes)));
    TRY(require_filled_dims(call, weight, DIM_BIT(1) | DIM_BIT(2)));
    sizes.sizes[left->rank - 1] = weight->sizes[0];
    if (!bias)
        return output_contiguous(call, shape_sizes(&sizes));
    TRY(require_rank_at_least(call, bias, 1));
    TRY(require_same_size(call, weight, 0, bias, 0));
    LET(product, output_contiguous(call, shape_sizes(&sizes)));
    return binary(call, product, bias);
}

COLD_RULE vander(rule_call *call, tensor x, optional_int columns)
{
    TRY(require_rank(call, x, 1));
    return output_contiguous(call, DIMS(x->sizes[0], columns.given ? columns.value : x->sizes[0]));
}

COLD_RULE linalg_vander(rule_call *call, tensor x, optional_int columns)
{
    if (!columns.given)
        columns.value = size_along(x, x->rank - 1);
    TRY(require_at_least(call, columns.value, 2, "N"));
    return output_batch(call, x->rank ? sizes_of(x) : DIMS(1), DIMS(columns.value));
}
