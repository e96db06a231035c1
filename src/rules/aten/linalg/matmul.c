#include "rules/aten/linalg/matmul.h"

#include "rules/targets/kernels.h"

ALWAYS_INLINE tinfer_status require_bias_fits(rule_call *call, tensor bias, draft product)
{
    int added = product.rank - bias->rank;
    bool fits = added >= 0;

    for (int i = 0; fits && i < bias->rank; i++)
        fits = bias->sizes[i] == product.sizes[added + i];
    return LIKELY(fits) ? TINFER_OK
                        : require_expandable(call, bias, INTS(product.sizes, product.rank));
}

/* Of the kernels for batches only some mind an expanded destination, and zeroing one does not. */
static tinfer_status decline_expanded_products(rule_call *call)
{
    if (call->op->form == FORM_IN_PLACE)
        return unchecked(require_no_overlap(call, call->args[0].as.tensor));
    return decline_expanded_destinations(call);
}

ALWAYS_INLINE tinfer_status product_of_rank(rule_call *call, tensor left, tensor right,
                                            optional_tensor bias, int rank)
{
    draft product;

    /* baddbmm reads the result's sizes first. */
    if (rank == 3 && bias) {
        TRY(require_dim(call, left, 1));
        TRY(require_dim(call, right, 2));
    }
    TRY(require_rank(call, left, rank));
    TRY(require_rank(call, right, rank));
    if (rank == 3)
        TRY(require_same_size(call, left, 0, right, 0));
    TRY(require_same_size(call, left, rank - 1, right, rank - 2));
    TRY(begin_draft(call, rank, &product));
    for (int i = 0; i < rank - 1; i++)
        product.sizes[i] = left->sizes[i];
    product.sizes[rank - 1] = right->sizes[rank - 1];
    if (bias)
        TRY(require_bias_fits(call, bias, product));
    if (UNLIKELY(call->op->form != FORM_FUNCTIONAL) && (rank == 3 || is_surely_empty(left)))
        TRY(decline_expanded_products(call));
    return finish_contiguous(call, product);
}

HOT_RULE matrix_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    return product_of_rank(call, left, right, bias, 2);
}

static bool suits_blas(rule_call *call, tensor matrices)
{
    const tinfer_dim *strides = matrices->strides + matrices->rank - 2;

    for (int inner = 0; inner < 2; inner++)
        if (dim_equal(call, strides[inner], 1) &&
            (dim_equal(call, size_at(matrices, -1 - inner), 1) ||
             !dim_less(call, strides[!inner], size_at(matrices, inner - 2))))
            return true;
    return false;
}

/* Small matrices and those that suit BLAS have a kernel for batches, and others go to mm one by
 * one. */
static COLD bool loops_over_batch(rule_call *call, tensor left, tensor right,
                                  optional_tensor result)
{
    enum { SMALL_PRODUCT = 400 };

    return !dim_less(
               call,
               product_of(call, DIMS(size_at(left, -2), size_at(left, -1), size_at(right, -1))),
               SMALL_PRODUCT) &&
           (!suits_blas(call, left) || !suits_blas(call, right) ||
            (result && !is_contiguous(call, result)));
}

/* The out= argument, if it has the sizes of the last output and so keeps its strides. */
static optional_tensor kept_out(rule_call *call)
{
    optional_tensor out = out_argument(call);

    return out && same_sizes(call, sizes_of(out), sizes_of(&last_output(call)->tensor)) ? out
                                                                                        : NULL;
}

static COLD tinfer_status output_float8_batches(rule_call *call, tensor left, tensor right,
                                                optional_tensor bias)
{
    TRY(product_of_rank(call, left, right, bias, 3));
    if (is_surely_empty(left) || is_surely_empty(right))
        return TINFER_OK;
    return require_kernel(
        call,
        loops_over_batch(call, left, right, call->op->form == FORM_IN_PLACE ? bias : kept_out(call))
            ? MM_KERNEL
            : BMM_KERNEL,
        left->dtype);
}

HOT_RULE batched_product(rule_call *call, tensor left, tensor right, optional_tensor bias)
{
    if (UNLIKELY(dtype_in(left->dtype, FLOAT8_DTYPES)))
        return output_float8_batches(call, left, right, bias);
    return product_of_rank(call, left, right, bias, 3);
}

tinfer_status matmul_sizes(rule_call *call, tensor left, tensor right, shape *sizes)
{
    TRY(require_rank_at_least(call, left, 1));
    TRY(require_rank_at_least(call, right, 1));
    TRY(require_same_size(call, left, left->rank - 1, right,
                          right->rank > 1 ? right->rank - 2 : 0));
    shape_set(sizes, sizes_between(left, 0, left->rank - 2));
    TRY(broadcast_into(call, sizes, sizes_between(right, 0, right->rank - 2), right));
    if (left->rank > 1)
        shape_push(sizes, size_at(left, -2));
    if (right->rank > 1)
        shape_push(sizes, size_at(right, -1));
    return TINFER_OK;
}

/* Most calls multiply by one matrix, or by a batch of the same sizes. */
ALWAYS_INLINE bool is_plain_product(tensor left, tensor right)
{
    if (left->rank < 2 || (right->rank != 2 && right->rank != left->rank))
        return false;
    for (int i = 0; i < right->rank - 2; i++)
        if (!provably_equal(left->sizes[i], right->sizes[i]))
            return false;
    return provably_equal(size_at(left, -1), size_at(right, -2));
}

ALWAYS_INLINE tinfer_status begin_with_last_size(rule_call *call, tensor self, tinfer_dim last,
                                                 draft *begun)
{
    TRY(begin_draft(call, self->rank, begun));
    FOR_ANY_ORDER(i, begun->rank - 1, begun->sizes[i] = self->sizes[i]);
    begun->sizes[begun->rank - 1] = last;
    return TINFER_OK;
}

static COLD tinfer_status output_broadcast_product(rule_call *call, tensor left, tensor right)
{
    shape sizes;

    TRY(matmul_sizes(call, left, right, &sizes));
    return sizes.rank ? output_contiguous(call, shape_sizes(&sizes))
                      : output_dot(call, left, right, false);
}

bool folds_batch(rule_call *call, tensor batch, tensor other)
{
    if (batch->rank < 3 || other->rank > 2)
        return false;
    for (int i = 0; i < batch->rank - 2; i++)
        if (!dim_equal(call, batch->strides[i],
                       dim_mul(call, batch->strides[i + 1], batch->sizes[i + 1])))
            return is_empty(call, batch);
    return true;
}

/* Of the kernels that matmul picks from, only that of two matrices takes float8. A matrix that
 * needs a gradient has the batch folded even by a copy. */
static COLD tinfer_status output_float8_product(rule_call *call, tensor left, tensor right)
{
    bool always_folds = right->flags & TINFER_TENSOR_REQUIRES_GRAD && !out_argument(call);

    TRY(output_broadcast_product(call, left, right));
    if (left->rank == 1 && right->rank == 1)
        return require_kernel(call, DOT_KERNEL, left->dtype);
    if (is_surely_empty(left) || is_surely_empty(right))
        return TINFER_OK;
    if (right->rank == 2 && (left->rank < 3 || always_folds || folds_batch(call, left, right)))
        return require_kernel(call, MM_KERNEL, left->dtype);
    if (left->rank > 1 && right->rank > 1
            ? loops_over_batch(call, left, right, kept_out(call))
            : left->rank + right->rank > 3 && !(is_packed(call, left) && is_packed(call, right)))
        return decline(
            call, "whether strided operands of {t} reach a kernel that takes them is not known",
            left->dtype);
    return require_kernel(call, right->rank == 1 ? DOT_KERNEL : BMM_KERNEL, left->dtype);
}

HOT_RULE matmul(rule_call *call, tensor left, tensor right)
{
    draft product;

    if (UNLIKELY(dtype_in(left->dtype, FLOAT8_DTYPES)))
        return output_float8_product(call, left, right);

    if (!is_plain_product(left, right))
        return output_broadcast_product(call, left, right);
    TRY(begin_with_last_size(call, left, size_at(right, -1), &product));
    return finish_contiguous(call, product);
}

/* Whether linear folds the input into a matrix and calls addmm, which the bias must then suit. */
static bool folds_bias(rule_call *call, tensor input, tensor bias)
{
    int long_dims = 0;

    for (int i = 0; i < bias->rank; i++)
        long_dims += !dim_equal(call, bias->sizes[i], 1);
    return input->rank == 2 || ((bias->rank == 1 || long_dims == 1) && is_contiguous(call, bias) &&
                                is_contiguous(call, input));
}

static COLD tinfer_status output_unusual_linear(rule_call *call, tensor input, tensor weight,
                                                optional_tensor bias)
{
    int_list rows = sizes_between(input, 0, input->rank - 1);
    shape sizes;

    shape_set(&sizes, rows);
    shape_append(&sizes, sizes_between(weight, 0, weight->rank - 1));
    /* Both ways take the usual bias. */
    if (bias && (bias->rank > 1 || bias->dtype != input->dtype || weight->rank != 2) &&
        folds_bias(call, input, bias)) {
        TRY(require_rank(call, weight, 2));
        TRY(require_same_dtype(call, input, bias));
        TRY(require_expandable(call, bias, DIMS(product_of(call, rows), weight->sizes[0])));
    } else if (bias) {
        TRY(require_expandable(call, bias, shape_sizes(&sizes)));
    }
    return sizes.rank ? output_contiguous(call, shape_sizes(&sizes))
                      : output_dot(call, input, weight, false);
}

HOT_RULE linear(rule_call *call, tensor input, tensor weight, optional_tensor bias)
{
    draft product;

    TRY(require_rank_at_least(call, input, 1));
    TRY(require_rank_between(call, weight, 1, 2));
    TRY(require_same_size(call, input, input->rank - 1, weight, weight->rank - 1));
    if (weight->rank != 2 || (bias && (bias->rank != 1 || bias->sizes[0] != weight->sizes[0] ||
                                       bias->dtype != input->dtype)))
        return output_unusual_linear(call, input, weight, bias);
    TRY(begin_with_last_size(call, input, weight->sizes[0], &product));
    return finish_contiguous(call, product);
}
