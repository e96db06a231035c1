/* Running sums, products and extremes. */
#include "rules/reduce/reduce.h"

HOT_RULE scan_dim(rule_call *call, tensor self, int64_t dim)
{
    int along;

    TRY(wrap_dim(call, dim, self->rank, &along));
    return output_reduced(call, self, 0, true);
}

/* The kernel returns before it looks at the dim of an empty tensor. */
RULE scan_extremes(rule_call *call, tensor self, int64_t dim)
{
    TRY(scan_dim(call, self, is_empty(self) ? 0 : dim));
    return output_twin(call);
}

RULE scan_product_backward(rule_call *call, tensor grad, tensor input, int64_t dim, tensor output)
{
    int along;

    if (element_count(call, input) <= 1)
        return output_same(call, grad);
    TRY(wrap_dim(call, dim, input->rank, &along));
    if (input->sizes[along] == 1)
        return output_same(call, grad);
    if (!same_sizes(call, sizes_of(grad), sizes_of(input)) ||
        !same_sizes(call, sizes_of(output), sizes_of(input)))
        return decline(call, "with unequal sizes, the result depends on where input has zeros");
    return output_contiguous(call, sizes_of(input));
}
