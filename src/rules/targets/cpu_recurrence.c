/* The dtypes that a recurrent layer may mix, which oneDNN and PyTorch's own cells differ on. */
#include "rules/targets/cpu.h"

/* The kernel adds the two biases up, and hands oneDNN the sum. */
static tinfer_status check_onednn_layer(rule_call *call, const recurrent_call *asked)
{
    const recurrent_weights *weights = &asked->weights;
    tinfer_dtype dtype = asked->input->dtype, sum;

    if (dtype != TINFER_F32 && asked->memory->dtype == TINFER_F32)
        return decline(call, "the new cell state would be f32, unlike the other results");
    TRY(require_same_dtype(call, asked->input, asked->memory));
    if (!weights->input_bias)
        return TINFER_OK;
    sum = promote_types(weights->input_bias->dtype, weights->hidden_bias->dtype);
    if (sum == dtype || (sum == TINFER_F32 && dtype == TINFER_BF16))
        return TINFER_OK;
    REQUIRE(sum && sum != TINFER_F64 && !is_complex(sum),
            "oneDNN cannot take biases of {t} and {t}", weights->input_bias->dtype,
            weights->hidden_bias->dtype);
    return decline(call, "whether oneDNN takes biases of {t} is not known", sum);
}

/* linear adds a bias in place, and so casts it, only where it cannot fold the input for addmm. */
static tinfer_status check_input_bias(rule_call *call, const recurrent_call *asked)
{
    tensor input = asked->input, bias = asked->weights.input_bias;

    if (input->rank == 2 || (bias->rank && is_contiguous(call, bias) &&
                             (!asked->is_first_layer || is_contiguous(call, input))))
        return require_same_dtype(call, input, bias);
    /* A tensor with no dims is not promoted with one of its own kind or a wider kind. */
    if (!bias->rank && can_cast(bias->dtype, input->dtype))
        return TINFER_OK;
    return require_addable(call, bias, input->dtype);
}

static tinfer_status check_own_layer(rule_call *call, const recurrent_call *asked)
{
    tensor input = asked->input;

    if (asked->weights.input_bias) {
        TRY(check_input_bias(call, asked));
        TRY(require_same_dtype(call, input, asked->weights.hidden_bias));
    }
    if (!asked->memory || promote_types(input->dtype, asked->memory->dtype) == input->dtype)
        return TINFER_OK;
    /* A wider cell state widens the hidden one, which the next step then refuses. */
    if (input->rank == 2 || dim_equal(call, input->sizes[0], 1))
        return decline(call, "the results would have the dtype of the cell state");
    return require_same_dtype(call, input, asked->memory);
}

tinfer_status cpu_mixed_recurrence(rule_call *call, const recurrent_call *asked)
{
    const recurrent_weights *weights = &asked->weights;
    tensor input = asked->input;
    bool onednn = false;

    if (is_empty(call, input) || is_empty(call, asked->hidden))
        return decline(call, "the products of empty tensors check only some dtypes");
    TRY(require_same_dtype(call, input, weights->input_weight));
    TRY(require_same_dtype(call, input, weights->hidden_weight));
    TRY(require_same_dtype(call, input, asked->hidden));
    if (weights->projection)
        TRY(require_same_dtype(call, input, weights->projection));
    else if (asked->memory)
        TRY(onednn_takes(call, input->dtype, &onednn));
    /* oneDNN cannot train in f16. */
    if (!onednn || (input->dtype == TINFER_F16 && setting_of(call, TINFER_SETTING_GRAD)))
        return check_own_layer(call, asked);
    if (input->rank == 3)
        return check_onednn_layer(call, asked);
    if (is_since(call, RELEASE(2, 14)))
        return decline(call, "the contents of batch_sizes choose the kernel");
    return check_own_layer(call, asked);
}
