#include "infer/itemwise.h"

#include "infer/error.h"
#include "rules/kit/outputs.h"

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

/* A lone tensor is a scalar for all the items, or packs a number for each. */
static tinfer_status take_item(rule_call *call, any_value operand, const parameter *wanted,
                               uint32_t length, uint32_t item, tinfer_value *taken)
{
    static const tinfer_complex complex_one = {1, 0};
    tensor lone = operand->as.tensor;

    *taken = operand->tag == TINFER_LIST ? operand->as.items[item] : *operand;
    if (call->symbols && taken->tag == TINFER_INT && !is_number(taken->as.integer))
        taken->tag = TINFER_SYMINT;
    if (operand->tag != TINFER_TENSOR)
        return TINFER_OK;
    if (wanted->kind == KIND_TENSOR)
        return require_rank(call, lone, 0);
    TRY(require_sizes(call, lone, DIMS(length)));
    REQUIRE(is_contiguous(call, lone), "expected {a} to be contiguous", ARG(lone));
    REQUIRE_AS(NOT_IMPLEMENTED_ERROR, dtype_in(lone->dtype, DTYPE_RANGE(U8, B8) | DTYPE_BIT(BF16)),
               "cannot read numbers from {a}, which is {t}", ARG(lone), lone->dtype);
    *taken = is_complex(lone->dtype)    ? tinfer_complex_value(&complex_one)
             : is_floating(lone->dtype) ? tinfer_double(1)
                                        : tinfer_int(1);
    return TINFER_OK;
}

static tinfer_status infer_item(rule_call *call, tinfer_context *context, const tinfer_op *item_op,
                                const tinfer_value *args, int count)
{
    char memory[2 * TINFER_RESULT_BYTES];
    tinfer_result item;
    tinfer_status status;
    tensor made;

    tinfer_result_init(&item, memory, sizeof memory);
    status = tinfer_infer(context, item_op, args, (size_t)count, &item);
    if (status == TINFER_BUFFER_TOO_SMALL || (status == TINFER_OK && item.count != 1))
        return decline(call, "an item has no single result");
    if (status != TINFER_OK)
        return fail_with_item(call, &item.error);
    if (call->op->form == FORM_IN_PLACE)
        return TINFER_OK;
    made = &item.outputs->tensor;
    TRY(output_strided(call, sizes_of(made), made->strides));
    set_output_dtype(call, last_output(call), made->dtype);
    last_output(call)->tensor.device = made->device;
    last_output(call)->tensor.offset = made->offset;
    last_output(call)->tensor.storage_bytes = made->storage_bytes;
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
        for (int i = 0; i < count; i++)
            TRY(take_item(call, bound_operand(call, call->args, operands[i]),
                          op_parameter(&table->ops[bound[0]], (size_t)i), length, item, &args[i]));
        TRY(infer_item(call, context, &table->ops[bound[0]], args, count));
    }
    return TINFER_OK;
}
