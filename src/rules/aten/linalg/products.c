/* Products of vectors, and of tensors of any rank. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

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

SYMBOLIC_RULE dot_product(rule_call *call, tensor left, tensor right, bool conjugates)
{
    TRY(require_rank(call, left, 1));
    TRY(require_sizes(call, right, sizes_of(left)));
    return output_dot(call, left, right, conjugates);
}

SYMBOLIC_RULE mv(rule_call *call, tensor matrix, tensor vector)
{

    TRY(require_dim(call, matrix, 0));
    TRY(require_rank(call, matrix, 2));
    TRY(require_rank(call, vector, 1));
    TRY(require_same_size(call, matrix, 1, vector, 0));
    return output_contiguous(call, DIMS(matrix->sizes[0]));
}

/* For an empty matrix the kernel scales the bias alone, and the result is resized to that. */
SYMBOLIC_RULE addmv(rule_call *call, tensor matrix, tensor vector, tensor bias, scalar_value beta)
{
    bool scales = scalar_real(beta) != 0 ||
                  (beta->tag == TINFER_COMPLEX && beta->as.complex_number->imag != 0);

    TRY(require_rank(call, matrix, 2));
    /* The kernel's message about sizes that do not fit quotes the bias's. */
    if (!bias->rank && vector->rank == 1)
        TRY_AS(INDEX_ERROR, require_same_size(call, matrix, 1, vector, 0));
    LET(product, mv(call, matrix, vector));
    TRY(require_expandable(call, bias, sizes_of(product)));
    if (call->op->form == FORM_IN_PLACE && is_empty(matrix))
        TRY(unchecked(require_no_overlap(call, bias)));
    return output_contiguous(call, sizes_of(is_empty(matrix) && scales ? bias : product));
}

/* Given two dense matrices, _sparse_mm multiplies their transposes. */
SYMBOLIC_RULE sparse_mm(rule_call *call, tensor left, tensor right)
{
    TRY(require_dim(call, left, -2));
    TRY(require_dim(call, right, -2));
    LET(product, matrix_product(call, left, right, NULL));
    return output_column_major(call, sizes_of(product));
}

SYMBOLIC_RULE addbmm(rule_call *call, tensor left, tensor right, tensor bias)
{
    TRY(require_dim(call, left, 1));
    TRY(require_dim(call, right, 2));
    LET(products, batched_product(call, left, right, NULL));
    TRY(require_expandable(call, bias, sizes_between(products, 1, 3)));
    return output_contiguous(call, sizes_between(products, 1, 3));
}

/* addbmm_ resizes a bias that needs broadcasting. */
SYMBOLIC_RULE addbmm_in_place(rule_call *call, tensor left, tensor right, tensor bias)
{
    LET(sum, addbmm(call, left, right, bias));
    if (!same_sizes(call, sizes_of(sum), sizes_of(bias)))
        return output_argument_as(call, bias, sum);
    /* Without a batch, beta decides whether an expanded bias is noticed. */
    TRY(left->sizes[0] ? require_no_overlap(call, bias)
                       : unchecked(require_no_overlap(call, bias)));
    return output_same(call, sum);
}

SYMBOLIC_RULE outer_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    TRY(require_rank(call, left, 1));
    TRY(require_rank(call, right, 1));
    LET(column, reshaped(call, left, DIMS(left->sizes[0], 1)));
    if (!bias)
        return binary(call, column, right);
    TRY(require_expandable(call, bias, DIMS(left->sizes[0], right->sizes[0])));
    LET(spread, expanded(call, bias, DIMS(left->sizes[0], right->sizes[0])));
    return ternary(call, spread, column, right);
}

RULE cross_product(rule_call *call, tensor left, tensor right, optional_int dim)
{
    int along = 0;

    TRY(require_rank(call, right, left->rank));
    TRY(dim.given ? require_dim(call, left, 0) : require_rank_at_least(call, left, 1));
    while (along < left->rank - 1 && left->sizes[along] != 3)
        along++;
    if (dim.given)
        TRY(wrap_dim(call, dim.value, left->rank, &along));
    TRY(require_size(call, left, along, 3));
    TRY(require_size(call, right, along, 3));
    TRY(contiguous_broadcast(call, left, right));
    TRY(require_disjoint(call, left));
    return require_disjoint(call, right);
}

static void push_free_sizes(shape *sizes, tensor self, dim_set contracted)
{
    for (int i = 0; i < self->rank; i++)
        if (!(contracted & DIM_BIT(i)))
            shape_push(sizes, self->sizes[i]);
}

/* Operands that are contiguous in the order of their dims go to dot, and others to a sum. */
static tinfer_status output_full_contraction(rule_call *call, tensor left, tensor right,
                                             int_list left_dims, int_list right_dims)
{
    LET(first, permuted(call, left, left_dims));
    LET(second, permuted(call, right, right_dims));
    if (!same_sizes(call, sizes_of(first), sizes_of(second)))
        return decline(call, "only one of the operands may stay a lazy conjugate");
    return is_contiguous(call, first) && is_contiguous(call, second)
               ? output_dot(call, first, second, false)
               : output_contiguous(call, NO_DIMS);
}

SYMBOLIC_RULE tensordot(rule_call *call, tensor left, tensor right, int_list left_dims,
                        int_list right_dims)
{
    dim_set left_set, right_set;
    shape sizes;

    REQUIRE(left_dims.count == right_dims.count,
            "expected two lists of dims of one length, but got {} and {}", left_dims.count,
            right_dims.count);
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, left, left_dims.count > 0));
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, right, right_dims.count > 0));
    TRY(wrap_dims(call, left_dims, left->rank, &left_set));
    TRY(wrap_dims(call, right_dims, right->rank, &right_set));
    for (int i = 0; i < left_dims.count; i++) {
        int left_dim = (int)left_dims.items[i], right_dim = (int)right_dims.items[i];

        if (size_at(left, left_dim) != 1 && size_at(right, right_dim) != 1)
            TRY(require_same_size(call, left, left_dim, right, right_dim));
    }
    sizes.rank = 0;
    push_free_sizes(&sizes, left, left_set);
    push_free_sizes(&sizes, right, right_set);
    if (!sizes.rank && left->flags & right->flags & TINFER_TENSOR_CONJUGATE)
        return output_full_contraction(call, left, right, left_dims, right_dims);
    return output_contiguous(call, shape_sizes(&sizes));
}

SYMBOLIC_RULE inner_product(rule_call *call, tensor left, tensor right)
{
    if (!left->rank || !right->rank)
        return binary(call, left, right);
    TRY(require_same_size(call, left, -1, right, -1));
    return tensordot(call, left, right, DIMS(-1), DIMS(-1));
}

static tinfer_dim padded_size(tensor self, int rank, int dim)
{
    return dim < rank - self->rank ? 1 : size_at(self, dim - rank);
}

/* The product takes its layout from the operands, and may then allow no view as a whole. */
RULE kron(rule_call *call, tensor left, tensor right)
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

/* Only the first and the last may be vectors. */
RULE linalg_multi_dot(rule_call *call, tensor_list factors)
{
    tensor first, last;

    TRY(decline_expanded_destinations(call));
    REQUIRE(factors.count >= 2, "expected at least 2 tensors, but got {}", factors.count);
    for (int i = 0; i < factors.count; i++) {
        bool is_end = i == 0 || i == factors.count - 1;

        TRY(require_rank_between(call, tensor_at(factors, i), is_end ? 1 : 2, 2));
        if (i > 0)
            TRY(require_same_size(call, tensor_at(factors, i - 1), -1, tensor_at(factors, i), 0));
    }
    first = tensor_at(factors, 0);
    last = tensor_at(factors, factors.count - 1);
    return output_batch(call, sizes_between(first, 0, first->rank - 1),
                        sizes_between(last, 1, last->rank));
}

RULE chain_matmul(rule_call *call, tensor_list matrices)
{
    REQUIRE(matrices.count > 0, "expected at least one matrix");
    for (int i = 0; i < matrices.count; i++)
        TRY(require_rank(call, tensor_at(matrices, i), 2));
    return matrices.count == 1 ? output_like(call, tensor_at(matrices, 0), NO_FORMAT)
                               : linalg_multi_dot(call, matrices);
}

RULE compute_linear_combination(rule_call *call, tensor input, tensor coefficients)
{
    shape sizes;

    TRY(require_rank_at_least(call, input, 1));
    if (call->op->form != FORM_OUT)
        TRY(require_filled_dims(call, input, EVERY_DIM));
    TRY(unchecked(require_rank(call, coefficients, 2)));
    TRY(unchecked(require_same_size(call, input, 0, coefficients, 1)));
    shape_set(&sizes, sizes_of(input));
    sizes.sizes[0] = coefficients->sizes[0];
    return output_contiguous(call, shape_sizes(&sizes));
}

RULE bilinear(rule_call *call, tensor left, tensor right, tensor weight, optional_tensor bias)
{
    shape sizes;

    TRY(require_rank_at_least(call, left, 1));
    TRY(require_rank(call, weight, 3));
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

/* Each operand has the dims that its list does not name, and the last to have a dim sizes it. */
RULE trilinear(rule_call *call, tensor first, tensor second, tensor third, int_list first_absent,
               int_list second_absent, int_list third_absent, int_list summed, int64_t unrolled)
{
    const tensor operands[] = {first, second, third};
    const int_list absent[] = {first_absent, second_absent, third_absent};
    int rank = first->rank + first_absent.count;
    tinfer_dim sizes[MAX_RANK] = {0};
    dim_set dims, seen = 0;

    if (rank > MAX_RANK)
        return over_limit(call, "a step along the way passes the rank limit of {}", MAX_RANK);
    REQUIRE(unrolled >= 0 && unrolled < rank, "expected unroll_dim in [0, {}], but got {}",
            rank - 1, unrolled);
    for (int i = 0; i < 3; i++) {
        TRY(wrap_dims(call, absent[i], rank, &dims));
        TRY(unchecked(require_rank(call, operands[i], rank - absent[i].count)));
        for (int dim = 0, own = 0; dim < rank; dim++) {
            if (dims & DIM_BIT(dim))
                continue;
            if (seen & DIM_BIT(dim) && sizes[dim] != operands[i]->sizes[own])
                return decline(call, "the operands differ in size at dim {}", dim);
            sizes[dim] = operands[i]->sizes[own++];
            seen |= DIM_BIT(dim);
        }
    }
    TRY(wrap_dims(call, summed, rank, &dims));
    return output_reduced(call, &(tinfer_tensor){.rank = rank, .sizes = sizes}, dims, false);
}

RULE vander(rule_call *call, tensor x, optional_int columns)
{
    TRY(require_rank(call, x, 1));
    return output_contiguous(call, DIMS(x->sizes[0], columns.given ? columns.value : x->sizes[0]));
}

RULE linalg_vander(rule_call *call, tensor x, optional_int columns)
{
    if (!columns.given)
        columns.value = size_along(x, x->rank - 1);
    TRY(require_at_least(call, columns.value, 2, "N"));
    return output_batch(call, x->rank ? sizes_of(x) : DIMS(1), DIMS(columns.value));
}
