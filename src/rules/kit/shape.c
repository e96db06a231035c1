#include "rules/kit/shape.h"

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
