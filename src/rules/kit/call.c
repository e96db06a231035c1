#include "rules/kit/call.h"

void record_failure(rule_call *call, const char *pattern, const int64_t *numbers, size_t count)
{
    tinfer_error *error = &call->result->error;

    error->exception = TINFER_RUNTIME_ERROR;
    error->pattern = pattern;
    /* In cold code memcpy becomes a string instruction, which is slow to start. */
    for (size_t i = 0; i < count; i++)
        error->numbers[i] = numbers[i];
}

static bool describes(const tinfer_value *value, tensor described)
{
    return value->tag == TINFER_TENSOR && value->as.tensor == described;
}

static int find_argument(const rule_call *call, tensor described, uint32_t *item)
{
    for (int i = 0; i < call->op->argument_count; i++) {
        const tinfer_value *argument = &call->args[i];

        if (describes(argument, described))
            return i;
        for (uint32_t j = 0; argument->tag == TINFER_LIST && j < argument->length; j++) {
            if (describes(&argument->as.items[j], described)) {
                *item = j;
                return i;
            }
        }
    }
    return -1;
}

int argument_of(const rule_call *call, tensor described, uint32_t *item)
{
    uint32_t unwanted;

    item = item ? item : &unwanted;
    *item = 0;
    if (described->flags & TENSOR_INTERMEDIATE) {
        const tinfer_output *output = (const tinfer_output *)described;

        *item = output->item;
        return output->kind == TINFER_OUTPUT_FRESH ? -1 : output->argument;
    }
    return find_argument(call, described, item);
}
