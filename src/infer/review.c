#include "infer/review.h"

#include "infer/engine.h"
#include "types/symbols/assumptions.h"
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

/* Copies the arguments with a number, and a guard, for each dim whose hint lies within `farthest`
 * of 0. `*pinned` is null where there is no such dim. */
static tinfer_status pin_to_hints(rule_call *call, tinfer_value args, int64_t farthest,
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

static bool has_bold_guess(const symbol_table *symbols, size_t first_fact)
{
    for (size_t i = first_fact; i < symbols->fact_count; i++)
        if (symbols->facts[i].reason == TINFER_REASON_GUESS &&
            !excludes_zero_or_one(symbols->facts[i].stated))
            return true;
    return false;
}

typedef struct review {
    general_call *general;
    const request *asked;
    size_t first_fact;
    tinfer_status status;
    bool has_guessed; /* on the way to `status` */
} review;

/* Answers anew with those numbers, if there are any. */
static void answer_pinned(review *state, int64_t farthest)
{
    const request *asked = state->asked;
    rule_call *call = &state->general->call;
    const tinfer_value *pinned = NULL;

    keep_facts(call->symbols, state->first_fact);
    if (pin_to_hints(call, tinfer_tuple(asked->args, asked->count), farthest, &pinned) != TINFER_OK)
        state->status = TINFER_BUFFER_TOO_SMALL;
    if (!pinned)
        return;
    drop_outputs_from(call, call->result->outputs);
    call->op = asked->op;
    call->target = &asked->context->target;
    call->args = pinned;
    call->notes = 0;
    state->status = answer_aten(state->general, asked);
    call->symbols = asked->context->symbols;
    state->has_guessed = has_bold_guess(call->symbols, state->first_fact);
}

static bool is_rejection(tinfer_status status)
{
    return status == TINFER_INVALID || status == TINFER_NO_KERNEL;
}

tinfer_status review_failure(general_call *general, const request *asked, size_t first_fact,
                             tinfer_status status)
{
    rule_call *call = &general->call;
    review state = {general, asked, first_fact, status, has_bold_guess(call->symbols, first_fact)};

    if (is_rejection(status) || status == TINFER_NO_RULE)
        answer_pinned(&state, 1);
    if (!is_rejection(state.status))
        return state.status;
    answer_pinned(&state, INT64_MAX);
    if (!is_answer(state.status) && !(is_rejection(state.status) && state.has_guessed))
        return state.status;
    general->source = TINFER_SOURCE_NONE;
    drop_outputs_from(call, call->result->outputs);
    return is_answer(state.status)
               ? decline(call, "its rule needs what the hints do not meet")
               : decline(call, "whether it is valid depends on sizes that have no hints");
}
