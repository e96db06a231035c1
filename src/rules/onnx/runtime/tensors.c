/* ONNX Runtime's remaining operators on plain tensors. */
#include "rules/aten/window/window.h"
#include "rules/onnx/runtime/runtime_rule.h"

ONNX_RULE ort_range(rule_call *call, loose_tensor start, loose_tensor limit, optional_tensor delta)
{
    const tinfer_value one = is_floating(call->dtypes[0]) ? tinfer_double(1) : tinfer_int(1);
    const tinfer_tensor unit = {.dtype = call->dtypes[0], .contents = &one};

    return onnx_range(call, start, limit, delta ? delta : &unit);
}

/* Without sizes of its own, it takes the input's, and `extra` after them. */
ONNX_RULE ort_given_tensor(rule_call *call, optional_tensor input, int_list own, int_list extra,
                           bool input_holds_sizes)
{
    shape sizes;

    if (own.given)
        return output_sizes(call, own);
    if (!input || input->rank < 0 || input_holds_sizes)
        return TINFER_OK;
    shape_set(&sizes, sizes_of(input));
    shape_append(&sizes, extra);
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE ort_unfold(rule_call *call, tensor input, int64_t axis, tinfer_dim size, tinfer_dim step)
{
    shape sizes;
    int dim;

    TRY(wrap_axis(call, axis, input->rank, &dim));
    TRY(require_at_least(call, step, 1, "step"));
    REQUIRE(must_be_at_most(call, size, input->sizes[dim]),
            "a window of {} does not fit size {} of {a} at dim {}", size, input->sizes[dim],
            ARG(input), dim);
    shape_set(&sizes, sizes_of(input));
    sizes.sizes[dim] = window_count(call, input->sizes[dim], (window){size, step, 1, 0, 0}, false);
    shape_push(&sizes, size);
    return output_sizes(call, shape_sizes(&sizes));
}

/* The distinct values, each element's place among them, and their counts. */
ONNX_RULE ort_unique(rule_call *call, loose_tensor input)
{
    tinfer_dim length = UNKNOWN, count;

    TRY(MATCH(call, input, &length));
    count = fresh_size(call, length > 0, length);
    TRY(output_sizes(call, DIMS(count)));
    TRY(output_sizes(call, DIMS(length)));
    return output_sizes(call, DIMS(count));
}

ONNX_RULE ort_hash(rule_call *call, loose_tensor input, int64_t positive)
{
    call->dtypes[0] = positive == 1 ? TINFER_U32 : TINFER_I32;
    return output_sizes_of(call, input);
}

/* The result has a last dim for the two parts of a complex number. */
ONNX_RULE ort_real_fourier(rule_call *call, tensor input, bool one_sided)
{
    shape sizes;

    TRY(require_rank_at_least(call, input, 1));
    shape_set(&sizes, sizes_of(input));
    if (one_sided)
        sizes.sizes[input->rank - 1] = dim_add(call, dim_div(call, size_at(input, -1), 2), 1);
    shape_push(&sizes, 2);
    return output_sizes(call, shape_sizes(&sizes));
}

/* One side of n frequencies may stand for an odd or an even number of samples. */
ONNX_RULE ort_inverse_real_fourier(rule_call *call, tensor input, bool one_sided)
{
    shape sizes;

    TRY(require_rank_at_least(call, input, 2));
    shape_set(&sizes, sizes_between(input, 0, input->rank - 1));
    if (one_sided)
        sizes.sizes[sizes.rank - 1] = UNKNOWN;
    return output_sizes(call, shape_sizes(&sizes));
}

ONNX_RULE ort_scalar(rule_call *call)
{
    return output_sizes(call, NO_DIMS);
}

ONNX_RULE ort_compiled_graph(rule_call *call)
{
    call->dtypes[0] = TINFER_DTYPE_UNKNOWN;
    return decline(call, "it runs a compiled graph that only its execution provider can read");
}
