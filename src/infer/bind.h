/* Fitting the values that a caller gives to the parameters of a schema. */
#ifndef TINFER_INFER_BIND_H
#define TINFER_INFER_BIND_H

#include "rules/kit/argument_tags.h"
#include "rules/kit/call.h"
#include "types/value.h"

/* How well a value suits a parameter; overloads are chosen by this. */
typedef enum argument_fit {
    FIT_NONE,
    FIT_WRAPPED, /* a number where a tensor is wanted */
    FIT_GOOD     /* as it is, or after a change such as 2 to 2.0 or to [2, 2] */
} argument_fit;

argument_fit fit_argument(const parameter *wanted, tinfer_value value);

/* What keeps bound arguments from being numbers. A doubtful size is a symbolic one that may be 0.
 */
enum { HAS_SYMBOLS = 1, HAS_UNKNOWN_DIMS = 2, HAS_UNKNOWN_RANK = 4 };

/* Replaces the call's `count` arguments by a full set with the schema's types and with strides,
 * or rejects them. */
tinfer_status bind_arguments(rule_call *call, size_t count, unsigned *has);

/* Of a value that is no tensor. Most are of their parameter's very type. */
static inline bool needs_no_binding(const parameter *wanted, const tinfer_value *value)
{
    if (is_none(value))
        return wanted->flags & TINFER_PARAMETER_OPTIONAL;
    if (wanted->flags & TINFER_PARAMETER_LIST)
        return (wanted->kind == KIND_INT || wanted->kind == KIND_SYMINT) &&
               holds_list(value, KIND_INT, false);
    return value->tag != TINFER_TENSOR && holds_kind(value, wanted->kind) &&
           !holds_integers(*value) && !holds_items(*value);
}

/* Of arguments that are bound. Rules take a symbolic int under the tag of a number. */
tinfer_status untag_symbols(rule_call *call);

/* Below this rank, with sizes below small_size_limits[rank], and with strides and an offset of at
 * most 32 bits, neither a tensor's element count nor its bytes can overflow. */
enum { SMALL_RANKS = 8, SMALL_STRIDE_BITS = 32 };
static const uint64_t small_size_limits[SMALL_RANKS] = {0,       1 << 24, 1 << 24, 1 << 19,
                                                        1 << 14, 1 << 11, 1 << 9,  1 << 8};

/* A small tensor has numbers for all its dims, and needs no further check but of its dtype. */
ALWAYS_INLINE bool is_small(tensor given, bool needs_strides)
{
    const int odd_flags = ~(TINFER_TENSOR_WRAPPED_NUMBER | TINFER_TENSOR_CONJUGATE |
                            TINFER_TENSOR_NEGATIVE | TINFER_TENSOR_REQUIRES_GRAD);
    size_t rank = (uint32_t)given->rank;
    uint64_t sizes = 0, strides = (uint64_t)given->offset;

    if (UNLIKELY(given->flags & odd_flags || given->storage_bytes < 0))
        return false;
    if (LIKELY(rank - 1 < SMALL_RANKS - 1)) {
        if (UNLIKELY(!given->sizes || (needs_strides && !given->strides)))
            return false;
        FOR_ANY_ORDER(i, rank, {
            sizes |= (uint64_t)given->sizes[i];
            strides |= needs_strides || given->strides ? (uint64_t)given->strides[i] : 0;
        });
        if (UNLIKELY(sizes >= small_size_limits[rank]))
            return false;
    } else if (rank) {
        return false;
    }
    return !(strides >> SMALL_STRIDE_BITS);
}

#endif
