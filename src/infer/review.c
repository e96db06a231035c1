#include "infer/review.h"

#include "rules/kit/dims.h"
#include "types/symbols/simplify.h"
#include "types/symbols/substitution.h"
#include "types/value.h"

typedef struct pinning {
    rule_call *call;
    int64_t farthest;
    bool has_pinned;
} pinning;

typedef tinfer_dim dim_change(pinning *state, tinfer_dim dim);

static tinfer_dim pin(pinning *state, tinfer_dim dim)
{
    tinfer_dim hint = hint_of(state->call->symbols, dim);

    if (!is_number(hint) || hint > state->farthest || -hint > state->farthest ||
        !dim_equal(state->call, dim, hint))
        return dim;
    state->has_pinned = true;
    return hint;
}

static tinfer_dim simplify(pinning *state, tinfer_dim dim)
{
    return simplified(state->call->symbols, dim);
}

static void change_dims(pinning *state, dim_change *change, const tinfer_dim *dims, int64_t count)
{
    for (int64_t i = 0; dims && i < count; i++)
        if (!is_number(dims[i]))
            ((tinfer_dim *)dims)[i] = change(state, dims[i]);
}

/* The value is a copy that may be written to. */
static void change_value(pinning *state, dim_change *change, const tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR) {
        change_dims(state, change, value->as.tensor->sizes, value->as.tensor->rank);
        change_dims(state, change, value->as.tensor->strides, value->as.tensor->rank);
        change_dims(state, change, &value->as.tensor->offset, 1);
        change_dims(state, change, &value->as.tensor->storage_bytes, 1);
    } else if (value->tag == TINFER_SYMINT) {
        change_dims(state, change, &value->as.integer, 1);
    } else if (value->tag == TINFER_SYMINT_LIST) {
        change_dims(state, change, value->as.integers, value->length);
    }
    for (uint32_t i = 0; holds_items(*value) && i < value->length; i++)
        change_value(state, change, &value->as.items[i]);
}

tinfer_status pin_to_hints(rule_call *call, tinfer_value args, int64_t farthest,
                           const tinfer_value **pinned)
{
    char *cursor = reserve(call, value_deep_size(args));
    pinning state = {call, farthest, false};

    if (!cursor)
        return TINFER_BUFFER_TOO_SMALL;
    args = value_copy_into(args, &cursor);
    change_value(&state, pin, &args);
    if (state.has_pinned)
        change_value(&state, simplify, &args);
    *pinned = state.has_pinned ? args.as.items : NULL;
    return TINFER_OK;
}

static bool excludes_zero_or_one(tinfer_assumption stated)
{
    if (stated.relation == TINFER_AT_MOST)
        return stated.left == 1 || stated.left == 2;
    return stated.relation == TINFER_NOT_EQUAL && (stated.right == 0 || stated.right == 1);
}

bool has_bold_guess(const rule_call *call, size_t first)
{
    for (size_t i = first; i < call->symbols->fact_count; i++)
        if (call->symbols->facts[i].reason == TINFER_REASON_GUESS &&
            !excludes_zero_or_one(call->symbols->facts[i].stated))
            return true;
    return false;
}
