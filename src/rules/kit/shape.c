#include "rules/kit/shape.h"

#include "types/symbols/cases.h"

/* For two different sizes, of which one is an expression. False if they cannot broadcast. */
static COLD bool broadcast_expression(rule_call *call, tinfer_dim *joint, tinfer_dim size)
{
    tinfer_dim plain = simpler_size(call, *joint, size), vague = plain == size ? *joint : size;

    if (is_onnx_op(call->op))
        return broadcast_each_case(call->symbols, joint, size);
    *joint = plain;
    /* A symbol hides an unknown size only if it is not 1, so that is assumed. */
    if (vague == TINFER_DIM_UNKNOWN) {
        dim_equal(call, plain, 1);
        return must_equal(call, plain, vague);
    }
    if (!known_one(call, plain) &&
        (known_one(call, vague) || must_equal(call, plain, vague) || must_equal(call, vague, 1)))
        return true;
    *joint = vague;
    return must_equal(call, plain, 1);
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
            REQUIRE(!(is_number(size) && is_number(before)) &&
                        broadcast_expression(call, joint, size),
                    "expected {a} to have size {} or 1 at dim {} to broadcast, but got {}",
                    ARG(owner), before, i, size);
    }
    return TINFER_OK;
}
