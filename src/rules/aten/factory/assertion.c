/* The assertions of exported graphs. A functional one returns a clone of its `token`. */
#include "rules/aten/factory/factory.h"

static tinfer_status passed(rule_call *call, optional_tensor token)
{
    return token ? tensor_like(call, token, NO_FORMAT) : TINFER_OK;
}

SYMBOLIC_RULE tensor_assertion(rule_call *call, tensor self, optional_tensor token)
{
    TRY(require_one_element(call, self));
    return passed(call, token);
}

RULE scalar_assertion(rule_call *call, scalar_value self, optional_tensor token)
{
    REQUIRE(scalar_real(self) != 0, "the assertion fails");
    return passed(call, token);
}

/* A size has the least value 0, and its range must leave room for more than 0 and 1. */
RULE range_assertion(rule_call *call, scalar_value number, optional_int min, optional_int max,
                     bool is_size, optional_tensor token)
{
    int64_t least = min.given ? min.value : is_size ? 0 : INT64_MIN;
    int64_t most = max.given ? max.value : INT64_MAX;

    if (number->tag != TINFER_INT)
        return decline(call, "only the range of an int is known");
    REQUIRE(!is_size || most > 2, "expected the max of a size to be above 2, but got {}", most);
    REQUIRE(number->as.integer >= least && number->as.integer <= most, "{} is not in [{}, {}]",
            number->as.integer, least, most);
    return passed(call, token);
}

SYMBOLIC_RULE assert_tensor_metadata(rule_call *call, tensor self, int_list sizes, int_list strides,
                                     tinfer_dtype dtype, any_value device)
{
    if (sizes.given)
        TRY(require_sizes(call, self, sizes));
    REQUIRE(!strides.given || same_sizes(call, strides_of(self), strides),
            "{a} does not have the asserted strides", ARG(self));
    REQUIRE(!dtype || dtype == self->dtype, "expected {a} to be {t}, but got {t}", ARG(self), dtype,
            self->dtype);
    REQUIRE(is_none(device) || device->as.device.type == self->device.type,
            "{a} is not on the asserted device", ARG(self));
    return TINFER_OK;
}
