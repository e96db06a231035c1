/* Fused optimizer steps and loss scaling, which update lists of tensors together. */
#include "rules/aten/factory/factory.h"

static tinfer_status require_companions(rule_call *call, tensor_list params, tensor_list others)
{
    REQUIRE(others.count == params.count, "expected lists of {} tensors, but one has {}",
            params.count, others.count);
    return TINFER_OK;
}

static tinfer_status require_numbers(rule_call *call, tensor_list steps, any_value rate)
{
    for (int i = 0; i < steps.count; i++)
        TRY(require_one_element(call, tensor_at(steps, i)));
    return rate->tag == TINFER_TENSOR ? require_one_element(call, rate->as.tensor) : TINFER_OK;
}

/* The functional form returns clones of all that it would update, and out= those of the first
 * list. */
static tinfer_status output_updated(rule_call *call, const tensor_list *lists, int count)
{
    if (call->op->form == FORM_IN_PLACE)
        return TINFER_OK;
    for (int i = 0; i < (call->op->form == FORM_OUT ? 1 : count); i++) {
        TRY(require_output_count(call, (int64_t)lists[i].count * count));
        for (int j = 0; j < lists[i].count; j++) {
            tensor item = tensor_at(lists[i], j);

            TRY(tensor_like(call, item, NO_FORMAT));
            set_output_dtype(call, last_output(call), item->dtype);
            last_output(call)->return_index = (uint8_t)i;
        }
    }
    return TINFER_OK;
}

/* Each parameter goes to the kernel for its own dtype. */
static tinfer_status require_typed_alike(rule_call *call, tensor_list params, tensor_list others)
{
    TRY(require_companions(call, params, others));
    for (int i = 0; i < params.count; i++)
        TRY(require_same_dtype(call, tensor_at(params, i), tensor_at(others, i)));
    return TINFER_OK;
}

COLD_RULE fused_adam_step(rule_call *call, tensor_list params, tensor_list grads,
                          tensor_list averages, tensor_list squares, tensor_list max_squares,
                          tensor_list steps, any_value rate, bool amsgrad)
{
    TRY(require_numbers(call, steps, rate));
    TRY(require_typed_alike(call, params, grads));
    TRY(require_typed_alike(call, params, averages));
    TRY(require_typed_alike(call, params, squares));
    TRY(require_companions(call, params, steps));
    TRY(require_typed_alike(call, amsgrad ? params : (tensor_list){0}, max_squares));
    return output_updated(call,
                          (const tensor_list[]){params, grads, averages, squares, max_squares}, 5);
}

COLD_RULE fused_adagrad_step(rule_call *call, tensor_list params, tensor_list grads,
                             tensor_list sums, tensor_list steps, any_value rate,
                             bool returns_steps)
{
    TRY(require_numbers(call, steps, rate));
    TRY(require_typed_alike(call, params, grads));
    TRY(require_typed_alike(call, params, sums));
    TRY(require_companions(call, params, steps));
    return output_updated(call, (const tensor_list[]){params, grads, sums, steps},
                          3 + returns_steps);
}

COLD_RULE fused_sgd_step(rule_call *call, tensor_list params, tensor_list grads,
                         tensor_list buffers, any_value rate, double momentum)
{
    TRY(require_numbers(call, (tensor_list){0}, rate));
    TRY(require_typed_alike(call, params, grads));
    TRY(require_typed_alike(call, momentum != 0 ? params : (tensor_list){0}, buffers));
    return output_updated(call, (const tensor_list[]){params, grads, buffers}, 3);
}

COLD_RULE amp_check_and_unscale(rule_call *call, tensor_list grads, tensor found_inf,
                                tensor inverse_scale)
{
    if (grads.count) {
        TRY(require_one_element(call, found_inf));
        TRY(require_one_element(call, inverse_scale));
    }
    for (int i = 0; call->op->form == FORM_IN_PLACE && i < grads.count; i++)
        TRY(require_no_overlap(call, tensor_at(grads, i)));
    TRY(output_updated(call, &grads, 1));
    if (call->op->form != FORM_FUNCTIONAL)
        return TINFER_OK;
    TRY(tensor_like(call, found_inf, NO_FORMAT));
    last_output(call)->return_index = 1;
    return TINFER_OK;
}

COLD_RULE amp_update_scale(rule_call *call, tensor scale, tensor growth_tracker, tensor found_inf,
                           bool returns_tracker)
{
    TRY(require_one_element(call, scale));
    TRY(require_one_element(call, growth_tracker));
    TRY(require_one_element(call, found_inf));
    TRY(tensor_like(call, scale, NO_FORMAT));
    return returns_tracker ? tensor_like(call, growth_tracker, NO_FORMAT) : TINFER_OK;
}
