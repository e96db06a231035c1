/* Sorting, and picking elements by their rank. */
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

enum { MAX_QUANTILE_ELEMENTS = 1 << 24 };

RULE sorted_once(rule_call *call, tensor self, int64_t dim)
{
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    return output_like(call, self, NO_FORMAT);
}

RULE sort(rule_call *call, tensor self, int64_t dim)
{
    TRY(sorted_once(call, self, dim));
    TRY(require_out_apart(call, 0, self));
    return output_twin(call);
}

/* The kernel resizes a destination to sizes that keep the dim, and then squeezes it. One that has
 * those already keeps its strides. */
static tinfer_status output_picked(rule_call *call, tensor self, int along, int number)
{
    optional_tensor out = out_argument_at(call, number);

    LET(kept, output_reduced(call, self, DIM_BIT(along), true));
    if (!out || !same_sizes(call, sizes_of(out), sizes_of(kept)) || !self->rank)
        return output_reduced(call, self, DIM_BIT(along), false);
    LET(lean, squeezed(call, out, DIMS(along)));
    return output_argument_as(call, out, lean);
}

COLD_RULE kthvalue(rule_call *call, tensor self, tinfer_dim k, int64_t dim, bool keepdim)
{
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    TRY_AS(INDEX_ERROR, require_filled_dims(call, self, DIM_BIT(along)));
    REQUIRE(must_be_at_most(call, 1, k) && must_be_at_most(call, k, size_along(self, along)),
            "expected k in [1, {}], but got {}", size_along(self, along), k);
    TRY(require_out_apart(call, 0, self));
    if (keepdim || !out_argument(call))
        return reduce_filled_dims_twice(call, self, DIMS(dim), keepdim);
    TRY(output_picked(call, self, along, 0));
    return output_picked(call, self, along, 1);
}

static bool is_interpolation(string_value name)
{
    return string_is(name, "linear") || string_is(name, "lower") || string_is(name, "higher") ||
           string_is(name, "midpoint") || string_is(name, "nearest");
}

static tinfer_status output_one_quantile(rule_call *call, tensor self, int_list dim, bool keepdim,
                                         string_value interpolation)
{
    tinfer_dim sorted = 1;
    dim_set reduced;

    REQUIRE(is_interpolation(interpolation),
            "expected interpolation to be linear, lower, higher, midpoint or nearest");
    TRY(require_filled_dims(call, self, EVERY_DIM));
    TRY(reduced_dims(call, self, dim, &reduced));
    for (int i = 0; i < self->rank; i++)
        sorted = dim_mul(call, sorted, reduced & DIM_BIT(i) ? self->sizes[i] : 1);
    REQUIRE(must_be_at_most(call, sorted, MAX_QUANTILE_ELEMENTS),
            "expected at most {} elements to sort, but got {}", MAX_QUANTILE_ELEMENTS, sorted);
    return output_reduced(call, self, reduced, keepdim);
}

COLD_RULE quantile_at(rule_call *call, tensor self, double q, int_list dim, bool keepdim,
                      string_value interpolation)
{
    TRY(require_probability(call, q, "q"));
    return output_one_quantile(call, self, dim, keepdim, interpolation);
}

/* The quantiles are gathered along a last dim, which is then moved to the front. */
COLD_RULE quantiles_at(rule_call *call, tensor self, tensor q, int_list dim, bool keepdim,
                       string_value interpolation)
{
    TRY(require_rank_between(call, q, 0, 1));
    LET(one, output_one_quantile(call, self, dim, keepdim, interpolation));
    LET(gathered, output_batch(call, sizes_of(one), sizes_of(q)));
    return movedim(call, gathered, DIMS(q->rank ? -1 : 0), DIMS(0));
}
