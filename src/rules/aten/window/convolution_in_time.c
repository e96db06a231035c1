/* conv_tbc: an input of [time,batch,in] and a weight of [kernel,in,out]. For each place in the
 * kernel, a run of time steps is viewed as one matrix and multiplied. */
#include "rules/aten/view/view.h"
#include "rules/aten/window/window.h"
#include "rules/targets/kernels.h"

static tinfer_dim steps_out(rule_call *call, tensor input, tensor weight, int64_t padding)
{
    return window_count(call, input->sizes[0], (window){weight->sizes[0], 1, 1, padding, padding},
                        false);
}

/* That of the place in the kernel which is nearest to the padding. It may be below 0. */
static tinfer_dim longest_run(rule_call *call, tensor input, tensor weight, int64_t padding)
{
    tinfer_dim place = dim_min(call, dim_max(call, padding, 0), dim_sub(call, weight->sizes[0], 1));
    tinfer_dim shift = dim_sub(call, padding, place);
    tinfer_dim end = dim_min(call, dim_add(call, input->sizes[0], shift),
                             steps_out(call, input, weight, padding));

    return weight->sizes[0] == 0 ? 0 : dim_sub(call, end, dim_max(call, shift, 0));
}

static tinfer_status require_run(rule_call *call, tensor self, tinfer_dim steps, tinfer_dim batch,
                                 tinfer_dim channels)
{
    LET(run, narrowed(call, self, 0, 0, steps));
    LET(matrix, viewed(call, run, DIMS(dim_mul(call, steps, batch), channels)));
    return TINFER_OK;
}

static tinfer_status require_products(rule_call *call, tensor input, tensor weight)
{
    TRY(require_same_dtype(call, input, weight));
    if (suits_every_kernel(input->dtype))
        return TINFER_OK;
    if (is_empty(call, input) || is_empty(call, weight))
        return decline(call, "whether an empty product of {t} needs a kernel is not known",
                       input->dtype);
    return require_kernel(call, MM_KERNEL, input->dtype);
}

COLD_RULE conv_tbc(rule_call *call, tensor input, tensor weight, tensor bias, int64_t padding)
{
    tinfer_dim run;

    TRY(require_rank(call, input, 3));
    TRY(require_rank(call, weight, 3));
    TRY(require_rank(call, bias, 1));
    TRY(require_same_size(call, input, 2, weight, 1));
    TRY(require_same_size(call, weight, 2, bias, 0));
    run = longest_run(call, input, weight, padding);
    TRY(require_run(call, input, dim_max(call, run, 0), input->sizes[1], input->sizes[2]));
    if ((input->dtype != weight->dtype || !suits_every_kernel(input->dtype)) &&
        dim_less(call, 0, run))
        TRY(require_products(call, input, weight));
    return output_contiguous(
        call, DIMS(steps_out(call, input, weight, padding), input->sizes[1], weight->sizes[2]));
}

/* It has no checks but those of its steps. */
COLD_RULE conv_tbc_backward(rule_call *call, tensor grad, tensor input, tensor weight, tensor bias,
                            int64_t padding)
{
    tinfer_dim run;

    TRY(unchecked(require_rank_at_least(call, input, 3)));
    TRY(unchecked(require_rank_at_least(call, weight, 3)));
    run = longest_run(call, input, weight, padding);
    if (dim_less(call, 0, run)) {
        tinfer_dim end = dim_min(call, dim_add(call, input->sizes[0], padding),
                                 steps_out(call, input, weight, padding));

        LET(reached, narrowed(call, grad, 0, 0, end));
        TRY(require_run(call, reached, run, input->sizes[1], weight->sizes[2]));
        TRY(require_run(call, input, run, input->sizes[1], input->sizes[2]));
        TRY(require_rank(call, weight, 3));
        TRY(require_same_size(call, input, 2, weight, 1));
        TRY(require_same_dtype(call, input, grad));
        TRY(require_products(call, input, weight));
    }
    /* Integers are summed as i64. */
    if (!suits_every_kernel(grad->dtype) && (is_floating(grad->dtype) || is_complex(grad->dtype)))
        return decline(call, "whether its sums take {t} is not known", grad->dtype);
    LET(sums, output_contiguous(call, sizes_between(grad, 2, grad->rank)));
    TRY(require_expandable(call, sums, sizes_of(bias)));
    TRY(output_contiguous(call, sizes_of(input)));
    TRY(output_contiguous(call, sizes_of(weight)));
    return output_contiguous(call, sizes_of(bias));
}
