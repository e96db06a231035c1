#include "rules/kit/checks.h"

tinfer_status require_sizes(rule_call *call, tensor self, int_list sizes)
{
    TRY(require_rank(call, self, sizes.count));
    for (int i = 0; i < sizes.count; i++)
        TRY(require_size(call, self, i, sizes.items[i]));
    return TINFER_OK;
}

tinfer_status require_expandable(rule_call *call, tensor self, int_list sizes)
{
    int added = sizes.count - self->rank;

    TRY(require_rank_between(call, self, 0, sizes.count));
    for (int i = 0; i < self->rank; i++)
        TRY(require_expandable_size(call, self, i, sizes.items[added + i]));
    return TINFER_OK;
}

tinfer_status require_same_dtype(rule_call *call, tensor model, tensor self)
{
    REQUIRE(self->dtype == model->dtype, "{a} is {t}, but {a} is {t}; they must match", ARG(self),
            self->dtype, ARG(model), model->dtype);
    return TINFER_OK;
}

tinfer_status require_addable(rule_call *call, tensor self, tinfer_dtype sum)
{
    tinfer_dtype promoted = promote_types(sum, self->dtype);

    REQUIRE(promoted && can_cast(promoted, sum),
            "{a} is {t}, which cannot be added to a result of {t}", ARG(self), self->dtype, sum);
    return TINFER_OK;
}

tinfer_status decline_other_dtype(rule_call *call, int index, tinfer_dtype dtype)
{
    if (call->dtypes[index] != dtype)
        return decline(call, "result {} would be {t} here, unlike in other calls with these dtypes",
                       index, dtype);
    return TINFER_OK;
}

tinfer_status require_filled_dims(rule_call *call, tensor self, dim_set dims)
{
    for (int i = 0; i < self->rank; i++)
        REQUIRE(!(dims & DIM_BIT(i)) || must_be_filled(call, self->sizes[i]),
                "expected {a} to have elements along dim {}, but it has size 0 there", ARG(self),
                i);
    return TINFER_OK;
}

tinfer_status decline_expanded_destinations(rule_call *call)
{
    for (int i = 0; out_argument_at(call, i); i++)
        TRY(unchecked(require_no_overlap(call, out_argument_at(call, i))));
    return TINFER_OK;
}

/* It stands in for the check's own pattern, which moves to the error's text. */
static const char unchecked_pattern[] = "a check that the kernel lacks fails";

void mark_unchecked(tinfer_error *error)
{
    memcpy(error->text, (const void *)&error->pattern, sizeof error->pattern);
    error->pattern = unchecked_pattern;
}

const char *unchecked_pattern_of(const tinfer_error *error)
{
    const char *pattern = NULL;

    if (error->pattern == unchecked_pattern)
        memcpy((void *)&pattern, error->text, sizeof pattern);
    return pattern;
}
