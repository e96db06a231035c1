/* torch.result_type, an operand at a time. Dimensioned tensors outrank zero-dimensional ones, which
 * outrank numbers; a lower rank counts only where its kind (bool, integer, float, complex) is
 * higher. Start from `promotion state = {0}`. */
#ifndef TINFER_TYPES_RESULT_TYPE_H
#define TINFER_TYPES_RESULT_TYPE_H

#include <tinfer/value.h>

#include "types/dtype.h"

typedef struct promotion {
    tinfer_dtype dimensioned, zero_dimensional, wrapped; /* unknown: no such operand so far */
    bool impossible;
} promotion;

/* What a number of this dtype counts as: floats and complex numbers follow the default dtype. */
static inline tinfer_dtype wrapped_dtype(tinfer_dtype dtype, tinfer_dtype default_dtype)
{
    if (is_floating(dtype))
        return default_dtype;
    return is_complex(dtype) ? complex_dtype_of(default_dtype) : dtype;
}

/* The dtype that holds a number of this tag whole; unknown for a tag that is no number's. */
static inline tinfer_dtype number_dtype(uint32_t tag)
{
    static const tinfer_dtype dtypes[] = {[TINFER_INT] = TINFER_I64,
                                          [TINFER_DOUBLE] = TINFER_F64,
                                          [TINFER_COMPLEX] = TINFER_C128,
                                          [TINFER_BOOL] = TINFER_B8,
                                          [TINFER_SYMINT] = TINFER_I64};

    return tag < sizeof dtypes ? dtypes[tag] : TINFER_DTYPE_UNKNOWN;
}

static inline tinfer_dtype promotion_join(promotion *state, tinfer_dtype so_far, tinfer_dtype dtype)
{
    tinfer_dtype joined = so_far ? promote_types(so_far, dtype) : dtype;

    state->impossible |= joined == TINFER_DTYPE_UNKNOWN;
    return joined;
}

static inline void promotion_add_number(promotion *state, tinfer_dtype dtype,
                                        tinfer_dtype default_dtype)
{
    state->wrapped = promotion_join(state, state->wrapped, wrapped_dtype(dtype, default_dtype));
}

static inline void promotion_add_tensor(promotion *state, const tinfer_tensor *tensor,
                                        tinfer_dtype default_dtype)
{
    state->impossible |= tensor->rank == TINFER_RANK_UNKNOWN;
    if (tensor->rank != 0)
        state->dimensioned = promotion_join(state, state->dimensioned, tensor->dtype);
    else if (tensor->flags & TINFER_TENSOR_WRAPPED_NUMBER)
        promotion_add_number(state, tensor->dtype, default_dtype);
    else
        state->zero_dimensional = promotion_join(state, state->zero_dimensional, tensor->dtype);
}

static inline void promotion_add_item(promotion *state, tinfer_value item,
                                      tinfer_dtype default_dtype)
{
    if (item.tag == TINFER_TENSOR)
        promotion_add_tensor(state, item.as.tensor, default_dtype);
    else if (item.tag != TINFER_NONE)
        promotion_add_number(state, number_dtype(item.tag), default_dtype);
}

/* Takes a tensor, a number, None or a list of these. Anything else makes promotion impossible. */
static inline void promotion_add_value(promotion *state, tinfer_value value,
                                       tinfer_dtype default_dtype)
{
    if (value.tag == TINFER_LIST || value.tag == TINFER_TUPLE) {
        for (uint32_t i = 0; i < value.length; i++)
            promotion_add_item(state, value.as.items[i], default_dtype);
    } else if (value.tag == TINFER_INT_LIST || value.tag == TINFER_SYMINT_LIST) {
        if (value.length)
            promotion_add_number(state, TINFER_I64, default_dtype);
    } else {
        promotion_add_item(state, value, default_dtype);
    }
}

static inline tinfer_dtype promotion_across_ranks(promotion *state, tinfer_dtype higher,
                                                  tinfer_dtype lower)
{
    if (!lower || is_complex(higher))
        return higher;
    if (is_complex(lower))
        return promotion_join(state, 0, is_floating(higher) ? complex_dtype_of(higher) : lower);
    if (!higher || higher == TINFER_B8 || (is_floating(lower) && !is_floating(higher)))
        return promotion_join(state, higher, lower);
    return higher;
}

/* Unknown when there was no operand, or no promotion. */
static inline tinfer_dtype promotion_result(const promotion *operands)
{
    promotion state = *operands;
    tinfer_dtype lower = promotion_across_ranks(&state, state.zero_dimensional, state.wrapped);
    tinfer_dtype result = promotion_across_ranks(&state, state.dimensioned, lower);

    return state.impossible ? TINFER_DTYPE_UNKNOWN : result;
}

#endif
