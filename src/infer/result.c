#include "infer/finish.h"

#include "rules/kit/outputs.h"

void tinfer_result_init(tinfer_result *result, void *memory, size_t size)
{
    const size_t alignment = _Alignof(tinfer_output);
    size_t skipped = -(uintptr_t)memory % alignment;
    char *start = memory;

    if (UNLIKELY(skipped)) {
        start += size > skipped ? skipped : 0;
        size = size > skipped ? size - skipped : 0;
    }
    result->outputs = (tinfer_output *)(void *)start;
    result->end = size ? start + size / alignment * alignment : start;
    result->unused = result->end;
    result->count = 0;
    result->needed = 0;
    result->source = TINFER_SOURCE_NONE;
    result->error.status = TINFER_OK;
    result->error.op = NULL;
    result->error.pattern = "";
}

static bool are_numbers(const tinfer_dim *dims, int count)
{
    for (int i = 0; dims && i < count; i++)
        if (!is_number(dims[i]))
            return false;
    return true;
}

/* No context is at hand for symbolic arithmetic, so what is left out stays unknown. */
static tinfer_status add_partial_tensor(rule_call *call, tensor given)
{
    tinfer_tensor *added;

    TRY(output_data_dependent(call, given->rank < 0 ? NO_LIST : sizes_of(given)));
    added = &last_output(call)->tensor;
    if (given->strides && given->rank >= 0) {
        tinfer_dim *strides = (tinfer_dim *)added->sizes + given->rank;

        memcpy(strides, given->strides, sizeof *strides * (size_t)given->rank);
        added->strides = strides;
        added->flags = 0;
    }
    return TINFER_OK;
}

static tinfer_status add_tensor(rule_call *call, const tinfer_output *output)
{
    tensor given = &output->tensor;
    tinfer_tensor *added;

    REQUIRE(given->sizes || given->rank <= 0, "an output of rank {} has null sizes", given->rank);
    call->dtypes[0] = given->dtype;
    if (given->rank < 0 || given->flags & TINFER_TENSOR_STRIDES_UNKNOWN ||
        !are_numbers(given->sizes, given->rank) || !are_numbers(given->strides, given->rank))
        TRY(add_partial_tensor(call, given));
    else if (given->strides)
        TRY(output_strided(call, sizes_of(given), given->strides));
    else
        TRY(output_contiguous(call, sizes_of(given)));
    added = &last_output(call)->tensor;
    added->flags |= given->flags;
    added->device = given->device;
    added->offset = given->offset;
    added->storage = given->storage;
    if (given->storage_bytes || output->kind != TINFER_OUTPUT_FRESH)
        added->storage_bytes = given->storage_bytes;
    else if (given->offset > 0 && added->storage_bytes > 0)
        added->storage_bytes = bytes_spanned(call, added);
    REQUIRE(!(call->notes & NOTE_OVERFLOW), "the bytes of an output do not fit in 63 bits");
    return TINFER_OK;
}

static tinfer_status add_output(rule_call *call, const tinfer_output *output)
{
    tinfer_output *added = call->next_output;

    TRY(require_output_count(call, (int64_t)output_count(call) + 1));
    REQUIRE(output->kind <= TINFER_OUTPUT_VALUE, "an output has the unknown kind {}", output->kind);
    if (output->kind == TINFER_OUTPUT_UNDEFINED)
        TRY(output_undefined(call));
    else if (output->kind == TINFER_OUTPUT_VALUE)
        TRY(output->value ? output_value(call, *output->value) : output_unknown_value(call));
    else
        TRY(add_tensor(call, output));
    if (output->tensor.contents) {
        TRY(output_value(call, *output->tensor.contents));
        added->tensor.contents = last_output(call)->value;
        drop_outputs_from(call, last_output(call));
    }
    added->tensor.dtype = output->tensor.dtype;
    added->kind = output->kind;
    added->return_index = output->return_index;
    added->argument = output->argument;
    added->item = output->item;
    return TINFER_OK;
}

tinfer_status tinfer_result_add(tinfer_result *result, const tinfer_output *output)
{
    rule_call call = {
        .next_output = result->outputs + result->count, .unused = result->unused, .result = result};

    TRY(add_output(&call, output));
    result->count++;
    result->unused = call.unused;
    return TINFER_OK;
}
