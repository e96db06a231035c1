/* The tests by which a generated typing rule knows a usual call, one in which its row's conditions
 * cannot hold. python/tinfer/tables/usual_calls.py says what they let it assume. */
#ifndef TINFER_RULES_KIT_USUAL_CALLS_H
#define TINFER_RULES_KIT_USUAL_CALLS_H

#include "rules/kit/dtype_vocabulary.h"
#include "types/limits.h"

enum { USUAL_DTYPE_SLOTS = 32, NOT_USUAL = UINT8_MAX };

/* Unchecked: it is only fit to compare, or for is_usual_among. */
static inline uint64_t raw_dtype(const tinfer_value *value, parameter_kind kind)
{
    if (UNLIKELY(value->tag != (kind == KIND_TENSOR ? TINFER_TENSOR : TINFER_DTYPE)))
        return NOT_USUAL;
    return kind == KIND_TENSOR ? tensor_dtype(value) : (uint64_t)value->as.integer;
}

/* The same for one that may be None, which a dtype of 0 must not pass for. */
static inline uint64_t optional_raw_dtype(const tinfer_value *value, parameter_kind kind)
{
    return is_none(value) ? 0 : raw_dtype(value, kind) ? raw_dtype(value, kind) : NOT_USUAL;
}

static inline uint64_t first_raw_dtype(const tinfer_value *list, parameter_kind kind)
{
    return list->tag == TINFER_LIST && list->length ? raw_dtype(list->as.items, kind) : NOT_USUAL;
}

static inline bool is_usual_among(uint64_t dtype, tinfer_dtype_set usual)
{
    return dtype < USUAL_DTYPE_SLOTS && ((uint32_t)usual >> dtype & 1);
}

static inline bool holds_tensors_of(const tinfer_value *list, tinfer_dtype_set usual,
                                    bool optional_items)
{
    if (UNLIKELY(list->tag != TINFER_LIST || list->length > MAX_LIST_LENGTH))
        return false;
    for (const tinfer_value *item = list->as.items, *end = item + list->length; item < end; item++)
        if (UNLIKELY(!is_usual_among(raw_dtype(item, KIND_TENSOR), usual)) &&
            !(optional_items && is_none(item)))
            return false;
    return true;
}

static inline bool is_usual_float(uint64_t leader)
{
    return (uint32_t)STANDARD_FLOATING_DTYPES >> leader & 1;
}

static inline bool is_alike_or_wrapped(const tinfer_value *value, uint64_t leader)
{
    uint64_t dtype = raw_dtype(value, KIND_TENSOR);

    return !UNLIKELY(dtype != leader) ||
           (is_wrapped(value) &&
            (dtype == TINFER_I64 || (dtype == TINFER_F64 && is_usual_float(leader))));
}

/* One that fits every usual dtype; or, beside a float or a wide integer, each of those. */
static inline bool is_usual_number(const tinfer_value *value, uint64_t leader)
{
    const uint32_t wide = STANDARD_FLOATING_DTYPES | DTYPE_BIT(I32) | DTYPE_BIT(I64);
    const int largest_half = 65504;

    if (value->tag == TINFER_INT)
        return (uint64_t)value->as.integer <= INT8_MAX ||
               ((wide >> leader & 1) && value->as.integer >= -largest_half &&
                value->as.integer <= largest_half);
    return value->tag == TINFER_DOUBLE && is_usual_float(leader) &&
           fabs(value->as.real) <= largest_half;
}

#endif
