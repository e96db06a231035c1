/* The assertions of exported graphs. A functional one returns a clone of its `token`. */
#include "rules/aten/factory/factory.h"

#include <math.h>

static tinfer_status passed(rule_call *call, optional_tensor token)
{
    return token ? tensor_like(call, token, NO_FORMAT) : TINFER_OK;
}

RULE tensor_assertion(rule_call *call, tensor self, optional_tensor token)
{
    TRY(require_one_element(call, self));
    return passed(call, token);
}

COLD_RULE scalar_assertion(rule_call *call, scalar_value self, optional_tensor token)
{
    REQUIRE(self->tag == TINFER_INT ? !dim_equal(call, self->as.integer, 0)
                                    : scalar_real(self) != 0,
            "the assertion fails");
    return passed(call, token);
}

/* A size has the least value 0, and its range must leave room for more than 0 and 1. */
COLD_RULE range_assertion(rule_call *call, scalar_value number, optional_int min, optional_int max,
                          bool is_size, optional_tensor token)
{
    int64_t least = min.given ? min.value : is_size ? 0 : INT64_MIN;
    int64_t most = max.given ? max.value : INT64_MAX;
    tinfer_dim value = number->as.integer;

    if (number->tag != TINFER_INT) {
        double real = scalar_real(number);

        if (number->tag == TINFER_COMPLEX || !(fabs(real) < -(double)TINFER_DIM_MIN))
            return decline(call, "how the kernel makes an integer of this number is not known");
        value = (tinfer_dim)real;
    }
    if (call->symbols && !is_number(least))
        least = TINFER_DIM_MIN;
    REQUIRE(!is_size || most > 2, "expected the max of a size to be above 2, but got {}", most);
    REQUIRE(must_be_at_most(call, least, value) && must_be_at_most(call, value, most),
            "{} is not in [{}, {}]", value, least, most);
    return passed(call, token);
}

RULE assert_tensor_metadata(rule_call *call, tensor self, int_list sizes, int_list strides,
                            tinfer_dtype dtype, any_value device)
{
    if (sizes.given)
        TRY(require_sizes(call, self, sizes));
    if (strides.given)
        TRY(require_rank(call, self, strides.count));
    for (int i = 0; i < strides.count; i++)
        REQUIRE(must_equal(call, self->strides[i], strides.items[i]),
                "{a} does not have the asserted strides", ARG(self));
    REQUIRE(!dtype || dtype == self->dtype, "expected {a} to be {t}, but got {t}", ARG(self), dtype,
            self->dtype);
    REQUIRE(is_none(device) || device->as.device.type == self->device.type,
            "{a} is not on the asserted device", ARG(self));
    return TINFER_OK;
}
