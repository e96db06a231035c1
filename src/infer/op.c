/* Reading an operator's schema and rules from its row. */
#include "rules/targets/conditions.h"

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

/* Two of PyTorch's tags repeat the schema, so the tables leave them out. */
static bool schema_shows_tag(const tinfer_op *op, const char *tag)
{
    const char *name = tinfer_op_name(op);
    bool is_out = !strcmp(tag, "out");

    if (strcmp(tinfer_op_domain(op), "aten") != 0 || !(is_out || !strcmp(tag, "inplace")))
        return false;
    for (size_t i = 0; i < op->argument_count; i++) {
        uint8_t flags = op_parameter(op, i)->flags;

        if (flags & TINFER_PARAMETER_WRITTEN &&
            (flags & TINFER_PARAMETER_KEYWORD_ONLY
                 ? is_out
                 : !is_out && i == 0 && name[strlen(name) - 1] == '_'))
            return true;
    }
    return false;
}

bool tinfer_op_has_tag(const tinfer_op *op, const char *tag)
{
    if (schema_shows_tag(op, tag))
        return true;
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
                              (described->flags & ~(uint32_t)PARAMETER_OPTIONAL_ITEMS) |
                                  (described->kind == KIND_OPAQUE ? TINFER_PARAMETER_OPAQUE : 0)};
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

const char *tinfer_op_rule(const tinfer_op *op, tinfer_rule_kind kind)
{
    return (unsigned)kind <= TINFER_RULE_MISSING ? op_string(op, op->rule_text[kind]) : "";
}

const char *tinfer_op_condition(const tinfer_op *op, size_t index, tinfer_status *status)
{
    const uint16_t *run = &aten_condition_runs[op->typing ? op->conditions : 0];

    while (*run && index--)
        run++;
    if (!*run)
        return NULL;
    *status = (tinfer_status)aten_conditions[*run].status;
    return aten_condition_texts + aten_conditions[*run].text;
}
