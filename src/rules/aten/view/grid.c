/* Every way to take one element from each of several vectors. */
#include "rules/aten/view/view.h"

static tinfer_status grid_sizes(rule_call *call, tensor_list vectors, int least_rank, shape *sizes)
{
    REQUIRE(vectors.count > 0, "expected at least one tensor");
    if (vectors.count > MAX_RANK)
        return over_limit(call, "a grid of rank {} passes the limit of {}", vectors.count,
                          MAX_RANK);
    sizes->rank = 0;
    for (int i = 0; i < vectors.count; i++) {
        TRY(require_rank_between(call, tensor_at(vectors, i), least_rank, 1));
        shape_push(sizes, element_count(call, tensor_at(vectors, i)));
    }
    return TINFER_OK;
}

static tinfer_status spread_along(rule_call *call, tensor vector, int_list sizes, int axis)
{
    shape line;

    line.rank = 0;
    for (int i = 0; i < sizes.count; i++)
        shape_push(&line, i == axis ? sizes.items[i] : 1);
    LET(placed, viewed(call, vector, shape_sizes(&line)));
    return expanded(call, placed, sizes);
}

RULE meshgrid(rule_call *call, tensor_list vectors, string_value indexing)
{
    bool swapped = string_is(indexing, "xy") && vectors.count > 1;
    shape sizes;

    REQUIRE(string_is(indexing, "xy") || string_is(indexing, "ij"),
            "expected indexing to be \"ij\" or \"xy\"");
    TRY(grid_sizes(call, vectors, 0, &sizes));
    if (swapped) {
        sizes.sizes[0] = sizes.sizes[1];
        sizes.sizes[1] = element_count(call, tensor_at(vectors, 0));
    }
    for (int i = 0; i < vectors.count; i++)
        TRY(spread_along(call, tensor_at(vectors, i), shape_sizes(&sizes),
                         swapped && i < 2 ? 1 - i : i));
    return TINFER_OK;
}

RULE cartesian_prod(rule_call *call, tensor_list vectors)
{
    shape sizes;

    TRY(grid_sizes(call, vectors, 1, &sizes));
    if (vectors.count == 1)
        return output_same(call, tensor_at(vectors, 0));
    return output_contiguous(call, DIMS(product_of(call, shape_sizes(&sizes)), vectors.count));
}

COLD_RULE combinations(rule_call *call, tensor self, int64_t length, bool with_replacement)
{
    tinfer_dim count = 1, orders = 1;

    TRY(require_rank(call, self, 1));
    TRY(require_at_least(call, length, 0, "r"));
    if (length == 0)
        return output_contiguous(call, DIMS(0));
    if (length > MAX_RANK)
        return over_limit(call, "a grid of rank {} passes the limit of {}", length, MAX_RANK);
    for (int64_t i = 0; i < length; i++) {
        count = dim_mul(call, count, dim_add(call, self->sizes[0], with_replacement ? i : -i));
        orders = dim_mul(call, orders, i + 1);
        /* Numbers are divided as they go, to stay small, and a symbol once, to stay readable. */
        if (is_number(count)) {
            count /= orders;
            orders = 1;
        }
    }
    return output_contiguous(call, DIMS(dim_div(call, count, orders), length));
}
