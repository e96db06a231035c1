/* Running sums, products and extremes. */
#include "rules/aten/index/index.h"
#include "rules/aten/reduce/reduce.h"
#include "rules/aten/view/view.h"

/* The kernel returns before it looks at the dim of an empty tensor. */
COLD_RULE scan_extremes(rule_call *call, tensor self, int64_t dim)
{
    TRY(scan_dim(call, self, is_surely_empty(self) ? 0 : dim));
    return output_twin(call);
}

COLD_RULE cumprod_backward(rule_call *call, tensor grad, tensor input, int64_t dim, tensor output)
{
    bool is_trivial = !dim_less(call, 1, element_count(call, input));
    int along;

    if (!is_trivial) {
        TRY(wrap_dim(call, dim, input->rank, &along));
        is_trivial = dim_equal(call, input->sizes[along], 1);
    }
    if (is_trivial) {
        TRY(decline_other_dtype(call, 0, grad->dtype));
        return output_same(call, grad);
    }
    if (require_sizes(call, grad, sizes_of(input)) != TINFER_OK ||
        require_sizes(call, output, sizes_of(input)) != TINFER_OK)
        return decline(
            call,
            "where {a} has zeros is not known, and with unequal sizes that decides the result",
            ARG(input));
    return output_contiguous(call, sizes_of(input));
}

/* The gradient of values that were picked by their indices is scattered back to them. */
RULE value_selecting_reduction_backward(rule_call *call, tensor grad, int64_t dim, tensor indices,
                                        int_list sizes, bool keepdim)
{
    bool restores_dim = !keepdim && sizes.count;

    LET(zeros, output_contiguous(call, sizes));
    LET(source, restores_dim ? unsqueezed(call, grad, dim) : output_same(call, grad));
    LET(index, restores_dim ? unsqueezed(call, indices, dim) : output_same(call, indices));
    return scattered(call, zeros, dim, index, source);
}

COLD_RULE cummaxmin_backward(rule_call *call, tensor grad, tensor input, tensor indices,
                             int64_t dim)
{
    return is_empty(call, input) ? output_same(call, input)
                                 : scattered(call, input, dim, indices, grad);
}
