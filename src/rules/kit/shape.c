#include "rules/kit/shape.h"

bool has_symbol_of_zero(rule_call *call, tensor self)
{
    for (int i = 0; i < self->rank; i++)
        if (dim_equal(call, self->sizes[i], 0))
            return true;
    return false;
}

/* Two numbers that differ settle it with no guard. */
bool equal_at_each_dim(rule_call *call, int_list left, int_list right)
{
    if (left.count != right.count)
        return false;
    for (int i = 0; i < left.count; i++)
        if (left.items[i] != right.items[i] && is_number(left.items[i]) &&
            is_number(right.items[i]))
            return false;
    for (int i = 0; i < left.count; i++)
        if (!dim_equal(call, left.items[i], right.items[i]))
            return false;
    return true;
}

tinfer_status settle_numbers(rule_call *call, int_list *list)
{
    int64_t *numbers;

    if (!call->symbols)
        return TINFER_OK;
    if (!(numbers = reserve(call, (size_t)list->count * sizeof *numbers)))
        return TINFER_BUFFER_TOO_SMALL;
    for (int i = 0; i < list->count; i++)
        TRY(dim_number(call, list->items[i], &numbers[i]));
    list->items = numbers;
    return TINFER_OK;
}

tinfer_status broadcast_into(rule_call *call, shape *built, int_list sizes, tensor owner)
{
    int added = sizes.count - built->rank;

    if (sizes.count > MAX_RANK || built->rank > MAX_RANK)
        return over_limit(call, "broadcasting passes the rank limit of {}", MAX_RANK);
    if (added > 0) {
        for (int i = sizes.count - 1; i >= 0; i--)
            built->sizes[i] = i < added ? 1 : built->sizes[i - added];
        built->rank = sizes.count;
    }
    for (int i = 0; i < sizes.count; i++) {
        tinfer_dim size = sizes.items[i], *joint = &built->sizes[built->rank - sizes.count + i];
        tinfer_dim before = *joint;

        if (before == 1)
            *joint = size;
        else if (size != 1 && !provably_equal(size, before))
            REQUIRE(!(is_number(size) && is_number(before)) && must_broadcast(call, joint, size),
                    "expected {a} to have size {} or 1 at dim {} to broadcast, but got {}",
                    ARG(owner), before, i, size);
    }
    return TINFER_OK;
}
