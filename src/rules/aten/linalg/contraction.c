/* Sums of products over some dims. */
#include "rules/aten/linalg/contraction.h"

#include "rules/aten/linalg/matmul.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"
#include "rules/targets/kernels.h"
#include "types/result_type.h"

static tinfer_status require_summable(rule_call *call, tensor self)
{
    return is_surely_empty(self) ? TINFER_OK : require_kernel(call, SUM_KERNEL, self->dtype);
}

tinfer_status output_sum(rule_call *call, tensor self, dim_set dims, bool keepdim)
{
    bool widens = is_integral(self->dtype) || self->dtype == TINFER_B8;

    if (!dims)
        return output_same(call, self);
    if (!widens)
        TRY(require_summable(call, self));
    TRY(output_reduced(call, self, dims, keepdim));
    set_output_dtype(call, last_output(call), widens ? TINFER_I64 : self->dtype);
    return TINFER_OK;
}

tinfer_status output_multiplied(rule_call *call, tensor left, tensor right)
{
    promotion common = {0};

    promotion_add_tensor(&common, left, call->default_dtype);
    promotion_add_tensor(&common, right, call->default_dtype);
    REQUIRE(promotion_result(&common), "cannot promote {t} with {t}", left->dtype, right->dtype);
    TRY(binary(call, left, right));
    set_output_dtype(call, last_output(call), promotion_result(&common));
    if (dtype_in(promotion_result(&common), FLOAT8_DTYPES) && !is_surely_empty(left) &&
        dim_equal(call, element_count(call, right), 1))
        return require_kernel(call, SCALE_KERNEL, promotion_result(&common));
    return TINFER_OK;
}

tinfer_status require_contractible(rule_call *call, tensor left, tensor right)
{
    if (is_surely_empty(left) || is_surely_empty(right))
        return TINFER_OK;
    REQUIRE(left->dtype == right->dtype, "cannot contract {t} with {t}", left->dtype, right->dtype);
    return require_kernel(call, BMM_KERNEL, left->dtype);
}

/* One operand of tensordot. */
typedef struct factor {
    tensor whole;
    int_list dims;
    dim_set contracted, summed; /* it sums by itself over the dims that the other broadcasts */
} factor;

static tinfer_status read_factor(rule_call *call, tensor whole, int_list dims, factor *read)
{
    *read = (factor){whole, dims, 0, 0};
    return wrap_dims(call, dims, whole->rank, &read->contracted);
}

static void push_free_sizes(shape *sizes, const factor *operand)
{
    for (int i = 0; i < operand->whole->rank; i++)
        if (!(operand->contracted & DIM_BIT(i)))
            shape_push(sizes, operand->whole->sizes[i]);
}

static int contracted_dim(const factor *operand, int index)
{
    return (int)(operand->dims.items[index] + operand->whole->rank) % operand->whole->rank;
}

/* After its own sums, and with the contracted dims last and in their order. */
static tinfer_status output_prepared(rule_call *call, const factor *operand)
{
    shape order;

    if (operand->summed)
        TRY(require_summable(call, operand->whole));
    LET(summed, operand->summed ? output_reduced(call, operand->whole, operand->summed, true)
                                : output_same(call, operand->whole));
    order.rank = 0;
    for (int i = 0; i < summed->rank; i++)
        if (!(operand->contracted & DIM_BIT(i)))
            shape_push(&order, i);
    shape_append(&order, operand->dims);
    return permuted(call, summed, shape_sizes(&order));
}

/* The kernel that runs shows only in the dtypes that it lacks, and in a lazy conjugate. A single
 * number comes from dot if both operands are contiguous, and else from a sum. */
static tinfer_status output_by_kernel(rule_call *call, factor *left, factor *right, int_list sizes)
{
    tinfer_dtype dtype = left->whole->dtype;

    for (int i = 0; i < left->dims.count; i++) {
        if (!is_long(call, right->whole, contracted_dim(right, i)))
            left->summed |= DIM_BIT(contracted_dim(left, i));
        else if (!is_long(call, left->whole, contracted_dim(left, i)))
            right->summed |= DIM_BIT(contracted_dim(right, i));
    }
    LET(first, output_prepared(call, left));
    LET(second, output_prepared(call, right));
    if (!dim_equal(call, product_of(call, sizes), 1)) {
        if (!is_empty(call, first) && !is_empty(call, second))
            TRY(require_kernel(call, MM_KERNEL, dtype));
    } else if (is_contiguous(call, first) && is_contiguous(call, second)) {
        TRY(require_kernel(call, DOT_KERNEL, dtype));
        LET(number, output_dot(call, first, second, false));
        return viewed(call, number, sizes);
    } else {
        TRY(require_summable(call, first));
    }
    return output_contiguous(call, sizes);
}

RULE tensordot(rule_call *call, tensor self, tensor other, int_list self_dims, int_list other_dims)
{
    factor left, right;
    shape sizes;

    REQUIRE(self_dims.count == other_dims.count,
            "expected two lists of dims of one length, but got {} and {}", self_dims.count,
            other_dims.count);
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, self, self_dims.count > 0));
    TRY_AS(INDEX_ERROR, require_rank_at_least(call, other, other_dims.count > 0));
    TRY(read_factor(call, self, self_dims, &left));
    TRY(read_factor(call, other, other_dims, &right));
    for (int i = 0; i < self_dims.count; i++) {
        int own = contracted_dim(&left, i), others = contracted_dim(&right, i);

        shape_set(&sizes, DIMS(self->sizes[own]));
        if (broadcast_into(call, &sizes, DIMS(other->sizes[others]), other) != TINFER_OK)
            return require_same_size(call, self, own, other, others);
    }
    sizes.rank = 0;
    push_free_sizes(&sizes, &left);
    push_free_sizes(&sizes, &right);
    if (!suits_every_kernel(self->dtype) || self->flags & other->flags & TINFER_TENSOR_CONJUGATE)
        return output_by_kernel(call, &left, &right, shape_sizes(&sizes));
    return output_contiguous(call, shape_sizes(&sizes));
}

RULE inner_product(rule_call *call, tensor left, tensor right)
{
    if (!left->rank || !right->rank) {
        if (out_argument(call))
            TRY(require_no_overlap(call, out_argument(call)));
        return multiplied(call, left, right);
    }
    TRY(require_same_size(call, left, -1, right, -1));
    return tensordot(call, left, right, DIMS(-1), DIMS(-1));
}

static tinfer_status output_sum_of_products(rule_call *call, tensor left, tensor right,
                                            dim_set dims)
{
    dim_set left_only = 0, right_only = 0;
    shape sizes;

    if (!dims)
        return output_multiplied(call, left, right);
    shape_set(&sizes, sizes_of(left));
    TRY(broadcast_into(call, &sizes, sizes_of(right), right));
    for (int i = 0; i < sizes.rank; i++) {
        if (!(dims & DIM_BIT(i)))
            continue;
        if (is_long(call, left, i) != is_long(call, right, i))
            *(is_long(call, left, i) ? &left_only : &right_only) |= DIM_BIT(i);
        sizes.sizes[i] = 1;
    }
    LET(first, output_sum(call, left, left_only, true));
    LET(second, output_sum(call, right, right_only, true));
    TRY(require_contractible(call, first, second));
    TRY(output_contiguous(call, shape_sizes(&sizes)));
    set_output_dtype(call, last_output(call), first->dtype);
    return TINFER_OK;
}

/* One step along `unrolled` of an operand that has every dim but those that are `absent`. */
static tinfer_status output_unrolled(rule_call *call, tensor self, dim_set absent, int_list sizes,
                                     int unrolled)
{
    draft step;

    TRY(require_rank(call, self, sizes.count - __builtin_popcountll(absent)));
    TRY(begin_draft(call, sizes.count, &step));
    for (int dim = 0, own = 0; dim < sizes.count; dim++)
        step.sizes[dim] = absent & DIM_BIT(dim) ? 1 : self->sizes[own++];
    if (!(absent & DIM_BIT(unrolled)))
        TRY(require_at_least(call, step.sizes[unrolled], sizes.items[unrolled],
                             "each operand's size at unroll_dim"));
    step.sizes[unrolled] = 1;
    TRY(finish_contiguous(call, step));
    set_output_dtype(call, last_output(call), self->dtype);
    return TINFER_OK;
}

/* The third operand is multiplied in last, and each step is added to a result like the first. */
static tinfer_status check_trilinear_step(rule_call *call, const tensor operands[3],
                                          const dim_set absent[3], tensor whole, dim_set summed,
                                          int unrolled)
{
    dim_set inner = summed & ~DIM_BIT(unrolled);
    tensor steps[3];

    for (int i = 0; i < 3; i++) {
        TRY(output_unrolled(call, operands[i], absent[i], sizes_of(whole), unrolled));
        TRY(take_output(call, &steps[i]));
    }
    LET(pair, output_sum_of_products(call, steps[0], steps[1], inner & absent[2]));
    LET(term, output_sum_of_products(call, pair, steps[2], inner & ~absent[2]));
    LET(sum, output_reduced(call, whole, summed | DIM_BIT(unrolled), true));
    TRY(require_expandable(call, term, sizes_of(sum)));

    tinfer_dtype dtype = operands[0]->dtype, promoted = promote_types(dtype, term->dtype);

    REQUIRE(promoted && can_cast(promoted, dtype),
            "the products are {t}, which cannot be added to a result of {t}", term->dtype, dtype);
    return require_kernel(call, ADD_KERNEL, promoted);
}

/* Each operand has the dims that its list does not name, and the last to have a dim sizes it. */
COLD_RULE trilinear(rule_call *call, tensor first, tensor second, tensor third,
                    int_list first_absent, int_list second_absent, int_list third_absent,
                    int_list summed_dims, int64_t unrolled)
{
    const tensor operands[] = {first, second, third};
    const int_list lists[] = {first_absent, second_absent, third_absent};
    tinfer_dim sizes[MAX_RANK] = {0};
    const tinfer_tensor whole = {.rank = first->rank + first_absent.count, .sizes = sizes};
    dim_set absent[3], summed;

    if (whole.rank > MAX_RANK)
        return over_limit(call, "a step along the way passes the rank limit of {}", MAX_RANK);
    REQUIRE(unrolled >= 0 && unrolled < whole.rank, "expected unroll_dim in [0, {}], but got {}",
            whole.rank - 1, unrolled);
    for (int i = 0; i < 3; i++)
        TRY(wrap_dims(call, lists[i], whole.rank, &absent[i]));
    TRY(wrap_dims(call, summed_dims, whole.rank, &summed));
    for (int i = 0; i < 3; i++) {
        TRY_AS(INDEX_ERROR, require_rank_at_least(call, operands[i], whole.rank - lists[i].count));
        for (int dim = 0, own = 0; dim < whole.rank; dim++)
            if (!(absent[i] & DIM_BIT(dim)))
                sizes[dim] = operands[i]->sizes[own++];
    }
    if (!is_surely_empty(first) && !is_surely_empty(second) && !is_surely_empty(third) &&
        sizes[unrolled] != 0)
        TRY(check_trilinear_step(call, operands, absent, &whole, summed, (int)unrolled));
    return output_reduced(call, &whole, summed, false);
}
