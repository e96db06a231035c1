/* Elementwise choices between operands: clamping, `where` and masks. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/pointwise/iterator.h"
#include "rules/aten/view/view.h"
#include "rules/kit/overlap.h"

#include <math.h>

SYMBOLIC_RULE clamp_to_numbers(rule_call *call, tensor self, scalar_value min, scalar_value max)
{
    REQUIRE(!is_none(min) || !is_none(max), "expected at least one of min and max");
    return unary(call, self);
}

SYMBOLIC_RULE clamp_to_tensors(rule_call *call, tensor self, optional_tensor min,
                               optional_tensor max)
{
    REQUIRE(min || max, "expected at least one of min and max");
    return min && max ? ternary(call, self, min, max) : binary(call, self, min ? min : max);
}

/* A branch that is a number is left out. */
SYMBOLIC_RULE where(rule_call *call, tensor condition, optional_tensor self, optional_tensor other)
{
    tensor operands[] = {condition, self ? self : &lone_number, other ? other : &lone_number};

    TRY(cast_operand(call, &operands[0], TINFER_B8));
    TRY(cast_operand(call, &operands[1], call->dtypes[0]));
    TRY(cast_operand(call, &operands[2], call->dtypes[0]));
    return ternary_uncast(call, operands[0], operands[1], operands[2]);
}

SYMBOLIC_RULE masked_fill(rule_call *call, tensor self, tensor mask, optional_tensor value)
{
    if (value)
        TRY(require_rank(call, value, 0));
    if (call->op->form == FORM_IN_PLACE)
        TRY(require_apart(call, self, mask));
    return contiguous_broadcast(call, self, mask);
}

/* A few test elements are searched one by one, through a flat view that their strides may not
 * allow. `elements` is a tensor or a number. */
SYMBOLIC_RULE isin(rule_call *call, any_value elements, tensor tests)
{
    tensor sought = elements->tag == TINFER_TENSOR ? elements->as.tensor : &lone_number;
    const tinfer_value operands[] = {*elements, tinfer_tensor_value(tests)};
    tinfer_dim count = element_count(call, sought), test_count = element_count(call, tests);
    bool is_open = !is_number(count) || !is_number(test_count);

    if (is_open && !is_contiguous(call, tests))
        return decline(call, "whether {a} must be viewable depends on the sizes", ARG(tests));
    if (!is_open && test_count < (tinfer_dim)(10 * pow((double)count, 0.145))) {
        TRY(cast_operand(call, &tests, tinfer_result_type(operands, 2, call->default_dtype)));
        LET(flat, viewed(call, tests, DIMS(-1)));
    }
    return contiguous_like(call, sought);
}
