#include "rules/aten/pointwise/iterator.h"

#include "rules/aten/pointwise/row_order.h"
#include "rules/targets/kernels.h"
#include "types/result_type.h"

const tinfer_tensor lone_number = {.dtype = TINFER_F64};

static tinfer_dtype computed_dtype(const rule_call *call, const tensor *operands, int count,
                                   operand_casts casts)
{
    promotion common = {0};
    tinfer_dtype dtype;

    if (casts == CAST_TO_RESULT)
        return call->dtypes[0];
    for (int i = 0; i < count; i++)
        promotion_add_tensor(&common, operands[i], call->default_dtype);
    dtype = promotion_result(&common);
    return casts == CAST_TO_FLOAT && !is_floating(dtype) && !is_complex(dtype) ? call->default_dtype
                                                                               : dtype;
}

static COLD tinfer_status densify(rule_call *call, tensor *operand)
{
    if (is_surely_dense(call, *operand))
        return TINFER_OK;
    TRY(output_like(call, *operand, NO_FORMAT));
    return take_output(call, operand);
}

tinfer_status cast_operand(rule_call *call, tensor *operand, tinfer_dtype dtype)
{
    return (*operand)->dtype == dtype ? TINFER_OK : densify(call, operand);
}

static bool all_contiguous_in(rule_call *call, const tensor *operands, int count,
                              memory_format format)
{
    for (int i = 0; i < count; i++)
        if (!is_surely_contiguous_in(call, operands[i], format))
            return false;
    return true;
}

static COLD bool all_packed(rule_call *call, const tensor *operands, int count)
{
    for (int i = 0; i < count; i++)
        if (!is_packed(call, operands[i]))
            return false;
    return true;
}

static tinfer_status output_in_iterator_layout(rule_call *call, int_list sizes,
                                               const tensor *operands, int count)
{
    bool same_shape = true, same_strides = true;
    dim_order order;

    for (int i = 1; i < count; i++) {
        same_shape = same_shape && identical_dims(sizes_of(operands[0]), sizes_of(operands[i]));
        same_strides =
            same_strides && identical_dims(strides_of(operands[0]), strides_of(operands[i]));
    }
    /* The iterator's short cuts, which differ from its sorting in the strides of dims of size 1. */
    if (same_shape) {
        if (all_contiguous_in(call, operands, count, TINFER_CONTIGUOUS_FORMAT))
            return output_contiguous(call, sizes);
        if (all_contiguous_in(call, operands, count, TINFER_CHANNELS_LAST))
            return output_in_format(call, sizes, TINFER_CHANNELS_LAST);
        if (same_strides && is_surely_dense(call, operands[0]))
            return output_strided(call, sizes, operands[0]->strides);
    }
    if (call->symbols && all_packed(call, operands, count))
        return output_contiguous(call, sizes);
    iteration_order(call, sizes, operands, count, order);
    return output_in_order(call, sizes, order);
}

static NOINLINE tinfer_status output_sorted(rule_call *call, const tensor *operands, int count,
                                            operand_casts casts)
{
    tensor iterated[MAX_ITERATOR_OPERANDS];
    shape joint;

    shape_set(&joint, sizes_of(operands[0]));
    for (int i = 1; i < count; i++)
        if (operands[i]->rank)
            TRY(broadcast_into(call, &joint, sizes_of(operands[i]), operands[i]));
    for (int i = 0; i < count; i++) {
        iterated[i] = operands[i];
        if (UNLIKELY(iterated[i]->flags & LAZY_FLAGS))
            TRY(resolve_lazy(call, &iterated[i]));
    }
    if (casts != CAST_NONE) {
        tinfer_dtype dtype = computed_dtype(call, operands, count, casts);

        for (int i = 0; i < count; i++)
            TRY(cast_operand(call, &iterated[i], dtype));
    }
    return output_in_iterator_layout(call, shape_sizes(&joint), iterated, count);
}

tinfer_status output_elementwise(rule_call *call, const tensor *operands, int count,
                                 operand_casts casts)
{
    tensor first = operands[0], second = count > 1 ? operands[1] : &lone_number;
    tensor third = count > 2 ? operands[2] : &lone_number;
    int rank = first->rank > second->rank ? first->rank : second->rank;
    draft result;

    if (UNLIKELY(call->symbols || count > 3))
        return output_sorted(call, operands, count, casts);
    TRY(begin_draft(call, third->rank > rank ? third->rank : rank, &result));
    /* A constant operand without dims drops out of the loop. */
    if (count > 2 ? finish_if_in_row_order(call, result, first, second, third)
                  : finish_if_in_row_order(call, result, first, second, &lone_number))
        return TINFER_OK;
    return output_sorted(call, operands, count, casts);
}

tinfer_status output_elementwise_like(rule_call *call, tensor model, const tensor *operands,
                                      int count)
{
    bool all_fit = true, one_fills = false;

    for (int i = 0; i < count && all_fit; i++) {
        all_fit = !operands[i]->rank || identical_dims(sizes_of(operands[i]), sizes_of(model));
        one_fills |= operands[i]->rank == model->rank;
    }
    if (all_fit && one_fills)
        return output_like(call, model, NO_FORMAT);
    LET(joint, output_elementwise(call, operands, count, CAST_NONE));
    return same_sizes(call, sizes_of(joint), sizes_of(model)) ? output_like(call, model, NO_FORMAT)
                                                              : output_same(call, joint);
}

/* Whether `operand` has the very strides of a new tensor, and broadcasts to `widest`. */
ALWAYS_INLINE bool is_packed_within(tensor operand, tensor widest)
{
    size_t rank = (size_t)operand->rank;
    const tinfer_dim *sizes = operand->sizes, *strides = operand->strides, *wide_sizes;
    uint64_t step = 1;

    if (!rank)
        return true;
    if (UNLIKELY(operand->rank > widest->rank))
        return false;
    wide_sizes = widest->sizes + (widest->rank - operand->rank);
    while (rank--) {
        if (UNLIKELY((uint64_t)strides[rank] != step ||
                     (sizes[rank] != wide_sizes[rank] && sizes[rank] != 1)))
            return false;
        step *= (uint64_t)sizes[rank];
    }
    return true;
}

/* Out of line, so that the usual case keeps its operands in registers. */
static __attribute__((noinline)) tinfer_status elementwise_otherwise(rule_call *call, tensor first,
                                                                     tensor second, tensor third,
                                                                     operand_casts casts)
{
    return output_elementwise(call, (const tensor[]){first, second, third}, 1 + !!second + !!third,
                              casts);
}

/* Most calls have contiguous operands, the first of which has the result's sizes. */
ALWAYS_INLINE tinfer_status elementwise(rule_call *call, int count, tensor first, tensor second,
                                        tensor third, operand_casts casts)
{
    draft result;

    TRY(begin_draft(call, first->rank, &result));
    if (LIKELY((count < 2 || is_packed_within(second, first)) &&
               (count < 3 || is_packed_within(third, first)) &&
               finish_if_packed(call, first, result)))
        return TINFER_OK;
    return elementwise_otherwise(call, first, second, third, casts);
}

HOT_RULE unary(rule_call *call, tensor self)
{
    return elementwise(call, 1, self, NULL, NULL, CAST_NONE);
}

/* The number is an operand too, which keeps the iterator from its short cuts. */
HOT_RULE binary_with_number(rule_call *call, tensor self)
{
    return elementwise(call, 2, self, &lone_number, NULL, CAST_NONE);
}

HOT_RULE binary(rule_call *call, tensor self, tensor other)
{
    return elementwise(call, 2, self, other, NULL, CAST_TO_COMMON);
}

/* One number that is expanded goes to the kernel for one number, which takes no float8. */
static COLD tinfer_status output_float8_multiples(rule_call *call, tensor self, tensor other)
{
    bool is_one_number = true;

    for (int i = 0; i < other->rank; i++)
        is_one_number =
            is_one_number && (!other->strides[i] || dim_equal(call, other->sizes[i], 1));
    TRY(binary(call, self, other));
    if (!is_one_number || !is_expanded(call, other) || self->dtype != other->dtype ||
        is_empty(call, self))
        return TINFER_OK;
    return require_kernel(call, SCALE_KERNEL, other->dtype);
}

HOT_RULE multiplied(rule_call *call, tensor self, tensor other)
{
    if (UNLIKELY(dtype_in(other->dtype, FLOAT8_DTYPES)))
        return output_float8_multiples(call, self, other);
    return binary(call, self, other);
}

HOT_RULE binary_to_float(rule_call *call, tensor self, tensor other)
{
    return elementwise(call, 2, self, other, NULL, CAST_TO_FLOAT);
}

HOT_RULE ternary(rule_call *call, tensor self, tensor second, tensor third)
{
    return elementwise(call, 3, self, second, third, CAST_TO_COMMON);
}

RULE ternary_uncast(rule_call *call, tensor self, tensor second, tensor third)
{
    return elementwise(call, 3, self, second, third, CAST_NONE);
}
