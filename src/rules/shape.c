#include "rules/shape.h"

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

        if (size == 1)
            continue;
        REQUIRE(*joint == 1 || must_equal(call, *joint, size),
                "expected {a} to have size {} or 1 at dim {} to broadcast, but got {}", ARG(owner),
                *joint, i, size);
        /* A symbol hides an unknown size only if it is not 1, so that is assumed. */
        if (*joint == TINFER_DIM_UNKNOWN || size == TINFER_DIM_UNKNOWN)
            dim_equal(call, simpler_size(call, *joint, size), 1);
        if (*joint != size)
            *joint = *joint == 1 ? size : simpler_size(call, *joint, size);
    }
    return TINFER_OK;
}
