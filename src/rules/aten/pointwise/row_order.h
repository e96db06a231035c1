/* The short cut past the iterator's sorting, for operands whose dims are numbers. */
#ifndef TINFER_RULES_ATEN_POINTWISE_ROW_ORDER_H
#define TINFER_RULES_ATEN_POINTWISE_ROW_ORDER_H

#include "rules/kit/outputs.h"

/* An operand's dims, from the innermost outwards. The iterator sorts them by stride and then by
 * size, so one key holds both. A dim with no stride has no say, and the key -1. */
typedef struct walk {
    const tinfer_dim *sizes, *strides;
    int64_t dims_left, inner_key;
} walk;

ALWAYS_INLINE walk walk_of(tensor operand)
{
    return (walk){operand->sizes, operand->strides, operand->rank, 0};
}

ALWAYS_INLINE uint64_t mask_unless_zero(uint64_t number)
{
    return -(uint64_t)(number != 0);
}

/* Broadcasts the next dim into `*excess`, which is the result's size less 1. High bits of
 * `*trouble` tell that it cannot, that the iterator might move the dim, or that it is large. Sizes
 * and strides vary too much for branches on them to be predicted. */
ALWAYS_INLINE void walk_outwards(walk *walked, uint64_t *excess, uint64_t *trouble)
{
    if (--walked->dims_left < 0)
        return;

    uint64_t size = (uint64_t)walked->sizes[walked->dims_left], own = size - 1;
    uint64_t stride = (uint64_t)walked->strides[walked->dims_left];
    int64_t key = (int64_t)((stride << 32 | size) | ~mask_unless_zero(stride));

    *trouble |=
        size | stride | -(uint64_t)((uint64_t)key < (uint64_t)walked->inner_key) |
        (mask_unless_zero(own) & mask_unless_zero(*excess) & mask_unless_zero(own ^ *excess));
    *excess |= own;
    walked->inner_key = key > walked->inner_key ? key : walked->inner_key;
}

/* Operands may broadcast, have gaps or be empty, and still leave the result contiguous. Copies of
 * such operands do so too. */
ALWAYS_INLINE bool finish_if_in_row_order(rule_call *call, draft result, tensor first,
                                          tensor second, tensor third)
{
    walk walks[] = {walk_of(first), walk_of(second), walk_of(third)};
    uint64_t step = 1, elements = 1, trouble = 0;

    for (size_t i = (size_t)result.rank; i--;) {
        uint64_t excess = 0, size;

        walk_outwards(&walks[0], &excess, &trouble);
        walk_outwards(&walks[1], &excess, &trouble);
        walk_outwards(&walks[2], &excess, &trouble);
        size = excess + 1;
        result.sizes[i] = (tinfer_dim)size;
        result.strides[i] = (tinfer_dim)step;
        elements *= size;
        trouble |= step *= size + !size;
    }
    /* Nothing has wrapped while all have 31 bits. */
    if (UNLIKELY(trouble >> 31))
        return false;
    push_fresh(call, result, (tinfer_dim)elements * item_size(call->dtypes[0]));
    return true;
}

#endif
