/* Reading an operator's schema and rules from its row. */
#include "infer/op_name.h"
#include "rules/kit/conditions.h"

#include <string.h>

const char *tinfer_op_domain(const tinfer_op *op)
{
    return op_string(op, op->domain);
}

const char *tinfer_op_name(const tinfer_op *op)
{
    return op_string(op, op->name);
}

const char *tinfer_op_overload(const tinfer_op *op)
{
    return op_string(op, op->overload);
}

int tinfer_op_version(const tinfer_op *op)
{
    return op->version;
}

bool tinfer_op_has_tag(const tinfer_op *op, const char *tag)
{
    for (const char *word = op_string(op, op->tags); *word;) {
        size_t length = strcspn(word, " ");

        if (length == strlen(tag) && !memcmp(word, tag, length))
            return true;
        word += length + (word[length] == ' ');
    }
    return false;
}

bool tinfer_op_is_random(const tinfer_op *op)
{
    return op->flags & OP_RANDOM;
}

static tinfer_parameter describe_parameter(const tinfer_op *op, const parameter *described)
{
    uint16_t constant = described->default_value;

    return (tinfer_parameter){op_string(op, described->name), op_string(op, described->type),
                              constant == NO_DEFAULT ? NULL : &op->table->constants[constant],
                              described->flags & ~(uint32_t)PARAMETER_OPTIONAL_ITEMS};
}

size_t tinfer_op_argument_count(const tinfer_op *op)
{
    return op->argument_count;
}

tinfer_parameter tinfer_op_argument(const tinfer_op *op, size_t index)
{
    return index < op->argument_count ? describe_parameter(op, op_parameter(op, index))
                                      : (tinfer_parameter){0};
}

size_t tinfer_op_return_count(const tinfer_op *op)
{
    return op->return_count;
}

tinfer_parameter tinfer_op_return(const tinfer_op *op, size_t index)
{
    return index < op->return_count ? describe_parameter(op, op_return(op, index))
                                    : (tinfer_parameter){0};
}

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

const char *tinfer_op_rule(const tinfer_op *op, tinfer_rule_kind kind)
{
    return (unsigned)kind <= TINFER_RULE_MISSING ? op_string(op, op->rule_text[kind]) : "";
}

const char *tinfer_op_condition(const tinfer_op *op, size_t index, tinfer_status *status)
{
    const condition *wanted = &aten_conditions[op->typing ? op->conditions : 0];

    while (wanted->status && index--)
        wanted++;
    if (!wanted->status)
        return NULL;
    *status = (tinfer_status)wanted->status;
    return aten_condition_texts + wanted->text;
}
