/* Elementwise choices between operands: clamping, `where` and masks. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"
#include "rules/targets/kernels.h"

#include <math.h>

RULE clamp_to_numbers(rule_call *call, tensor self, scalar_value min, scalar_value max)
{
    REQUIRE(!is_none(min) || !is_none(max), "expected at least one of min and max");
    return unary(call, self);
}

RULE clamp_to_tensors(rule_call *call, tensor self, optional_tensor min, optional_tensor max)
{
    REQUIRE(min || max, "expected at least one of min and max");
    return min && max ? ternary(call, self, min, max) : binary(call, self, min ? min : max);
}

/* A branch that is a number is left out. */
RULE where(rule_call *call, tensor condition, optional_tensor self, optional_tensor other)
{
    tensor operands[] = {condition, self ? self : &lone_number, other ? other : &lone_number};

    TRY(cast_operand(call, &operands[0], TINFER_B8));
    TRY(cast_operand(call, &operands[1], call->dtypes[0]));
    TRY(cast_operand(call, &operands[2], call->dtypes[0]));
    return ternary_uncast(call, operands[0], operands[1], operands[2]);
}

HOT_RULE masked_fill(rule_call *call, tensor self, tensor mask, optional_tensor value)
{
    if (value)
        TRY(require_rank(call, value, 0));
    if (call->op->form == FORM_IN_PLACE)
        TRY(require_apart(call, self, mask));
    return contiguous_broadcast(call, self, mask);
}

/* Many test elements are sorted. A few are searched one by one, through a flat view that their
 * strides may not allow. */
static tinfer_status require_searchable(rule_call *call, tensor sought, tensor tests,
                                        tinfer_dtype dtype)
{
    int64_t count;

    TRY(dim_number(call, element_count(call, sought), &count));
    if (!count)
        return TINFER_OK;
    if (!dim_less(call, element_count(call, tests), (tinfer_dim)(10 * pow((double)count, 0.145))))
        return require_kernel(call, SORT_KERNEL, dtype);
    TRY(cast_operand(call, &tests, dtype));
    LET(flat, viewed(call, tests, DIMS(-1)));
    TRY(require_out_apart(call, 0, sought->dtype == dtype ? sought : NULL));
    return require_kernel(call, SCAN_FOR_MEMBERS_KERNEL, dtype);
}

/* `elements` is a tensor or a number. */
RULE isin(rule_call *call, any_value elements, tensor tests)
{
    tensor sought = elements->tag == TINFER_TENSOR ? elements->as.tensor : &lone_number;
    const tinfer_value operands[] = {*elements, tinfer_tensor_value(tests)};
    tinfer_dtype dtype = tinfer_result_type(operands, 2, call->default_dtype);

    if (!call->symbols || !suits_every_kernel(dtype) ||
        (tests->rank > 1 && !is_packed(call, tests)))
        TRY(require_searchable(call, sought, tests, dtype));
    return contiguous_like(call, sought);
}
