#include "notation/draft.h"

bool draft_begin(scanner *in, op_draft *draft)
{
    *draft = (op_draft){.op = {.table = &draft->table,
                               .flags = OP_CUSTOM,
                               .device_argument = NO_ARGUMENT,
                               .layout_argument = NO_ARGUMENT},
                        .table = {.constants = draft->constants,
                                  .parameters = draft->parameters,
                                  .indices = draft->indices}};
    /* Offset 0 is the empty string. */
    return draft_end_string(in, draft);
}

bool draft_append(scanner *in, op_draft *draft, const char *bytes, size_t length)
{
    size_t needed = draft->used.strings + length;

    if (needed > draft->string_capacity) {
        char *grown = scanner_allocate(in, 2 * needed);

        if (!grown)
            return false;
        if (draft->strings)
            memcpy(grown, draft->strings, draft->used.strings);
        draft->table.strings = draft->strings = grown;
        draft->string_capacity = 2 * needed;
    }
    memcpy(draft->strings + draft->used.strings, bytes, length);
    draft->used.strings = needed;
    return true;
}

bool draft_end_string(scanner *in, op_draft *draft)
{
    return draft_append(in, draft, "", 1);
}

bool draft_add_string(scanner *in, op_draft *draft, word string, uint32_t *offset)
{
    *offset = string.length ? (uint32_t)draft->used.strings : 0;
    return !string.length ||
           (draft_append(in, draft, string.bytes, string.length) && draft_end_string(in, draft));
}

uint16_t draft_add_constant(op_draft *draft, tinfer_value value)
{
    draft->constants[draft->used.constants] = value;
    return (uint16_t)draft->used.constants++;
}
