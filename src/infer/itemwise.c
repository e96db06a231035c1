#include "infer/itemwise.h"

#include "rules/outputs.h"

static tinfer_status common_length(rule_call *call, const uint16_t *operands, int count,
                                   uint32_t *length)
{
    *length = 0;
    for (int i = 0; i < count; i++) {
        any_value operand = bound_operand(call, call->args, operands[i]);

        if (operand->tag != TINFER_LIST)
            continue;
        REQUIRE(operand->length, "expected {a} to have at least one item", operands[i]);
        REQUIRE(!*length || operand->length == *length, "expected {a} to have {} items, but got {}",
                operands[i], *length, operand->length);
        *length = operand->length;
    }
    return require_output_count(call, *length);
}

static tinfer_status infer_item(rule_call *call, tinfer_context *context, const tinfer_op *item_op,
                                const tinfer_value *args, int count)
{
    char memory[2 * TINFER_RESULT_BYTES], message[sizeof call->result->error.text];
    tinfer_result item;
    tinfer_status status;
    tensor made;

    tinfer_result_init(&item, memory, sizeof memory);
    status = tinfer_infer(context, item_op, args, (size_t)count, &item);
    if (status == TINFER_BUFFER_TOO_SMALL || (status == TINFER_OK && item.count != 1))
        return decline(call, "an item has no plain result");
    if (status != TINFER_OK) {
        tinfer_error_format(context, &item.error, message, sizeof message);
        return tinfer_error_set(&call->result->error, status, "%s", message);
    }
    if (call->op->form == FORM_IN_PLACE)
        return TINFER_OK;
    made = &item.outputs->tensor;
    TRY(output_strided(call, sizes_of(made), made->strides));
    set_output_dtype(call, last_output(call), made->dtype);
    last_output(call)->tensor.device = made->device;
    return TINFER_OK;
}

tinfer_status infer_itemwise(rule_call *call, tinfer_context *context)
{
    const op_table *table = call->op->table;
    const uint16_t *bound = &table->indices[call->op->bound], *operands = bound + 2;
    tinfer_value args[MAX_PARAMETERS];
    int count = bound[1];
    uint32_t length;

    TRY(common_length(call, operands, count, &length));
    for (uint32_t item = 0; item < length; item++) {
        for (int i = 0; i < count; i++) {
            any_value operand = bound_operand(call, call->args, operands[i]);

            args[i] = operand->tag == TINFER_LIST ? operand->as.items[item] : *operand;
        }
        TRY(infer_item(call, context, &table->ops[bound[0]], args, count));
    }
    return TINFER_OK;
}
