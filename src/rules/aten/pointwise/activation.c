/* Activations and their gradients, where a parameter has to be checked. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/targets/kernels.h"

static tinfer_status require_approximation(rule_call *call, string_value approximate)
{
    REQUIRE(string_is(approximate, "none") || string_is(approximate, "tanh"),
            "expected approximate to be \"none\" or \"tanh\"");
    return TINFER_OK;
}

HOT_RULE gelu(rule_call *call, tensor self, string_value approximate)
{
    TRY(require_approximation(call, approximate));
    return unary(call, self);
}

RULE gelu_backward(rule_call *call, tensor grad, tensor self, string_value approximate)
{
    TRY(require_approximation(call, approximate));
    TRY(binary(call, grad, self));
    if (UNLIKELY(grad->dtype != self->dtype || !identical_dims(sizes_of(grad), sizes_of(self))) &&
        string_is(approximate, "none"))
        return ask_device(call, mixed_gelu_backward, grad, self);
    return TINFER_OK;
}

RULE hardtanh(rule_call *call, tensor self, scalar_value min, scalar_value max)
{
    /* The limits of an integer tensor are cut to integers first. */
    REQUIRE(self->dtype != TINFER_U8 ||
                (scalar_number(call, min) > -1 && scalar_number(call, max) > -1),
            "an unsigned tensor cannot have negative limits");
    return tensor_like(call, self, NO_FORMAT);
}

COLD_RULE celu(rule_call *call, tensor self, scalar_value alpha)
{
    REQUIRE(scalar_number(call, alpha) != 0, "alpha cannot be 0");
    return unary(call, self);
}

COLD_RULE softshrink(rule_call *call, tensor self, scalar_value lambda)
{
    TRY(require_not_negative(call, scalar_number(call, lambda), "lambd"));
    return unary(call, self);
}

/* The sign of the input cannot be told from the result of a negative slope. */
RULE sloped_backward(rule_call *call, tensor first, tensor second, scalar_value slope,
                     bool from_result)
{
    REQUIRE(!from_result || scalar_number(call, slope) >= 0,
            "the gradient of an in-place activation needs a slope of 0 or more, but got {f}",
            REAL(scalar_number(call, slope)));
    return binary(call, first, second);
}

COLD_RULE log_sigmoid_forward(rule_call *call, tensor self)
{
    TRY(contiguous_like(call, self));
    return contiguous_like(call, self);
}

RULE log_sigmoid_backward(rule_call *call, tensor grad, tensor self, tensor buffer)
{
    const tensor operands[] = {self, buffer, grad};

    return out_argument(call) ? output_elementwise(call, operands, 3, CAST_NONE)
                              : output_elementwise_like(call, grad, operands, 3);
}
