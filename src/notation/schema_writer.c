#include "notation/op_name.h"

size_t tinfer_op_format(const tinfer_op *op, char *buffer, size_t capacity)
{
    text out = text_in(buffer, capacity);
    bool keywords_began = false;

    write_op_name(&out, op);
    text_string(&out, "(");
    for (size_t i = 0; i < op->argument_count; i++) {
        const parameter *argument = op_parameter(op, i);

        text_string(&out, i ? ", " : "");
        if (argument->flags & TINFER_PARAMETER_KEYWORD_ONLY && !keywords_began) {
            text_string(&out, "*, ");
            keywords_began = true;
        }
        text_string(&out, op_string(op, argument->type));
        text_string(&out, " ");
        text_string(&out, op_string(op, argument->name));
        if (argument->default_value != NO_DEFAULT) {
            text_string(&out, "=");
            text_string(&out, op_string(op, argument->default_text));
        }
    }
    text_string(&out, ") -> ");
    text_string(&out, op_string(op, op->returns_text));
    return text_finish(&out);
}
