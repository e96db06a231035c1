/* Dropout. */
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/reduce/reduce.h"

static tinfer_status channel_noise(rule_call *call, tensor input)
{
    TRY(require_rank_at_least(call, input, 2));
    return output_reduced(call, input, EVERY_DIM << 2, true);
}

/* The input times noise, of which `by_channel` draws one number for each channel of each item. */
RULE dropout(rule_call *call, tensor input, double p, bool training, bool by_channel)
{
    TRY(require_probability(call, p, "p"));
    if (p == 0 || !training || is_empty(call, input))
        return output_same(call, input);
    if (call->op->form == FORM_IN_PLACE)
        TRY(require_no_overlap(call, input));
    if (p == 1)
        return binary_with_number(call, input);
    REQUIRE(is_floating(input->dtype) || is_complex(input->dtype),
            "cannot scale the kept elements of {a}, which is {t}", ARG(input), input->dtype);
    LET(noise, by_channel ? channel_noise(call, input) : output_like(call, input, NO_FORMAT));
    return binary(call, input, noise);
}

/* `training` is True unless it is False. */
RULE native_dropout(rule_call *call, tensor input, double p, any_value training)
{
    if (is_empty(call, input)) {
        TRY(output_same(call, input));
        return output_like(call, input, NO_FORMAT);
    }
    if (!is_none(training) && !as_bool(training)) {
        TRY(output_like(call, input, NO_FORMAT));
        return output_like(call, input, NO_FORMAT);
    }
    TRY(require_probability(call, p, "p"));
    LET(mask, output_like(call, input, NO_FORMAT));
    TRY(binary(call, input, mask));
    return output_same(call, mask);
}

RULE native_dropout_backward(rule_call *call, tensor grad, tensor mask)
{
    LET(kept, binary(call, grad, mask));
    return binary_with_number(call, kept);
}
