/* Arithmetic and comparison on sizes, so that one family serves numbers and symbols.
 *
 * None of these fails: an overflow or a division by zero is noted in the call, gives 1, and makes
 * the engine reject the call afterwards. The sizes of one argument, multiplied together or by their
 * strides, are known not to overflow. */
#ifndef TINFER_RULES_KIT_DIMS_H
#define TINFER_RULES_KIT_DIMS_H

#include "rules/kit/call.h"
#include "types/symbols/integers.h"

typedef enum dim_question {
    ASK_EQUAL,
    ASK_LESS,
    ASK_USUALLY_EQUAL,
    ASK_USUALLY_AT_MOST,
    ASK_MUST_EQUAL,
    ASK_MUST_BE_AT_MOST
} dim_question;

COLD tinfer_dim compute_dim(rule_call *call, tinfer_dim_operation operation, tinfer_dim a,
                            tinfer_dim b);
COLD bool decide_dims(rule_call *call, dim_question question, tinfer_dim a, tinfer_dim b);

static inline tinfer_dim dim_add(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    tinfer_dim sum;

    if (UNLIKELY(call->symbols || __builtin_add_overflow(a, b, &sum)))
        return compute_dim(call, TINFER_DIM_ADD, a, b);
    return sum;
}

static inline tinfer_dim dim_sub(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    tinfer_dim difference;

    if (UNLIKELY(call->symbols || __builtin_sub_overflow(a, b, &difference)))
        return compute_dim(call, TINFER_DIM_SUBTRACT, a, b);
    return difference;
}

static inline tinfer_dim dim_mul(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    tinfer_dim product;

    if (UNLIKELY(call->symbols || __builtin_mul_overflow(a, b, &product)))
        return compute_dim(call, TINFER_DIM_MULTIPLY, a, b);
    return product;
}

/* Python's // and %. */
static inline tinfer_dim dim_div(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols || a < 0 || b <= 0) ? compute_dim(call, TINFER_DIM_DIVIDE, a, b)
                                                      : a / b;
}

static inline tinfer_dim dim_mod(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols || a < 0 || b <= 0)
               ? compute_dim(call, TINFER_DIM_REMAINDER, a, b)
               : a % b;
}

/* For a positive `b`. */
static inline tinfer_dim dim_ceil_div(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return dim_add(call, dim_div(call, dim_sub(call, a, 1), b), 1);
}

static inline tinfer_dim dim_min(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? compute_dim(call, TINFER_DIM_LESSER, a, b) : a < b ? a : b;
}

static inline tinfer_dim dim_max(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? compute_dim(call, TINFER_DIM_GREATER, a, b) : a > b ? a : b;
}

/* For choosing between two valid cases. Where symbols leave the answer open, these follow the
 * hints, or else take the general case (sizes differ, and are large), and record what they chose.
 */
static inline bool dim_equal(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_EQUAL, a, b) : a == b;
}

static inline bool dim_less(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_LESS, a, b) : a < b;
}

/* The same for a choice that nearly always falls one way, which they take where there is no hint.
 */
static inline bool usually_equal(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_USUALLY_EQUAL, a, b) : a == b;
}

static inline bool usually_at_most(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_USUALLY_AT_MOST, a, b) : a <= b;
}

/* For checks. Where symbols leave the answer open, these record the constraint and pass, unless the
 * hints break it. */
static inline bool must_equal(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_MUST_EQUAL, a, b) : a == b;
}

static inline bool must_be_at_most(rule_call *call, tinfer_dim a, tinfer_dim b)
{
    return UNLIKELY(call->symbols) ? decide_dims(call, ASK_MUST_BE_AT_MOST, a, b) : a <= b;
}

/* Broadcasts `size` into `*joint`, where the two differ and are not both numbers. False if they
 * cannot broadcast. Without hints, it takes them to be equal if they can be. */
COLD bool must_broadcast(rule_call *call, tinfer_dim *joint, tinfer_dim size);

COLD bool stretches_to(rule_call *call, tinfer_dim size, tinfer_dim wanted);

/* The same in one direction: `size` is 1, or `wanted` already. */
static inline bool must_stretch_to(rule_call *call, tinfer_dim size, tinfer_dim wanted)
{
    return size == 1 ||
           (UNLIKELY(call->symbols) ? stretches_to(call, size, wanted) : size == wanted);
}

COLD tinfer_status guard_number(rule_call *call, tinfer_dim dim, int64_t *number);

/* For what no expression can stand for, such as a count of outputs: the dim's value at the hints,
 * with a guard. It declines where there is no hint. */
static inline tinfer_status dim_number(rule_call *call, tinfer_dim dim, int64_t *number)
{
    *number = dim;
    return UNLIKELY(call->symbols) ? guard_number(call, dim, number) : TINFER_OK;
}

/* A size that a tensor's contents decide: a fresh symbol where the context asks for those, and else
 * TINFER_DIM_UNKNOWN. A `most` of INT64_MAX is no bound. */
tinfer_dim dim_from_contents(rule_call *call, tinfer_dim least, tinfer_dim most);

/* Whether the size is 1 by what has been assumed so far. This assumes nothing more. */
COLD bool is_assumed_one(rule_call *call, tinfer_dim size);

static inline bool known_one(rule_call *call, tinfer_dim size)
{
    return size == 1 || (UNLIKELY(!is_number(size)) && is_assumed_one(call, size));
}

/* Of two sizes that must be equal, the one to go on with: a number rather than a symbol. */
COLD tinfer_dim simpler_size(rule_call *call, tinfer_dim a, tinfer_dim b);

/* Expressions are interned, so this needs no assumption. */
static inline bool provably_equal(tinfer_dim a, tinfer_dim b)
{
    return a == b && a != TINFER_DIM_UNKNOWN;
}

#endif
