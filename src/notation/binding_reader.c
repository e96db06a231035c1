#include "notation/binding_reader.h"

#include "infer/bind.h"
#include "types/value_reader.h"

enum { MAX_DESTINATIONS = 16, OPTIONAL = TINFER_PARAMETER_OPTIONAL, LIST = TINFER_PARAMETER_LIST };

/* What each letter of a family's `operands` takes. A list of ints also takes a lone one. */
static const struct operand_type {
    char letter;
    uint8_t kind, flags;
    const char *description;
} operand_types[] = {{'t', KIND_TENSOR, 0, "Tensor"},
                     {'T', KIND_TENSOR, OPTIONAL, "Tensor?"},
                     {'l', KIND_TENSOR, LIST, "Tensor[]"},
                     {'i', KIND_INT, 0, "int"},
                     {'I', KIND_INT, OPTIONAL, "int?"},
                     {'n', KIND_INT, OPTIONAL | LIST, "int[]?"},
                     {'f', KIND_FLOAT, 0, "float"},
                     {'F', KIND_FLOAT, OPTIONAL, "float?"},
                     {'b', KIND_BOOL, OPTIONAL, "bool?"},
                     {'d', KIND_DTYPE, OPTIONAL, "ScalarType?"},
                     {'m', KIND_MEMORY_FORMAT, OPTIONAL, "MemoryFormat?"},
                     {'v', KIND_OPAQUE, OPTIONAL, "value"}};
typedef struct operand_type operand_type;

/* An unknown letter takes any value. */
static const operand_type *type_of(char letter)
{
    const operand_type *type = operand_types;

    while (type->letter != letter && type->letter != 'v')
        type++;
    return type;
}

static bool takes_argument(const operand_type *type, const parameter *argument)
{
    uint8_t kind = argument->kind == KIND_SYMINT ? KIND_INT : argument->kind;
    uint8_t flags = argument->flags & (OPTIONAL | LIST | PARAMETER_OPTIONAL_ITEMS);

    return type->kind == KIND_OPAQUE ||
           (kind == type->kind && !(flags & ~type->flags) && (type->letter != 'l' || flags));
}

static bool takes_constant(const operand_type *type, tinfer_value *value)
{
    if (type->kind == KIND_FLOAT && value->tag == TINFER_INT)
        *value = tinfer_double((double)value->as.integer);
    if (type->letter == 'n' && value->tag == TINFER_LIST && !value->length)
        value->tag = TINFER_INT_LIST;
    if (value->tag == TINFER_NONE)
        return type->flags & OPTIONAL;
    if (value->tag == TINFER_INT_LIST && type->letter == 'n')
        return true;

    parameter lone = {.kind = type->kind};
    return type->kind != KIND_TENSOR && value->tag != TINFER_TENSOR && value->tag != TINFER_LIST &&
           fit_argument(&lone, *value) == FIT_GOOD;
}

static int argument_named(const tinfer_op *op, word name)
{
    for (int i = 0; i < op->argument_count; i++) {
        const char *own = op_string(op, op_parameter(op, (size_t)i)->name);

        if (strlen(own) == name.length && !memcmp(own, name.bytes, name.length))
            return i;
    }
    return -1;
}

static bool read_operand(scanner *in, op_draft *draft, const shape_family *family, size_t position)
{
    const operand_type *type = type_of(family->operands[position]);
    bool is_given = scanner_peek(in) != ')', fits = false;
    word name = scan_name(in);
    int argument = argument_named(&draft->op, name);
    uint16_t *bound = &draft->indices[draft->used.indices++];

    if (argument >= 0) {
        fits = takes_argument(type, op_parameter(&draft->op, (size_t)argument));
        *bound = (uint16_t)argument;
    } else {
        tinfer_value constant = tinfer_none();

        in->at = name.bytes;
        if (is_given && !read_value(in, &constant)) {
            in->at = name.bytes;
            return name.length && scanner_fail(in, TINFER_INVALID, "there is no argument '%.*s'",
                                               quoted_length(name), name.bytes);
        }
        fits = takes_constant(type, &constant);
        *bound = BOUND_CONSTANT + draft_add_constant(draft, constant);
    }
    if (fits)
        return read_separator(in, ')');
    in->at = name.bytes;
    return scanner_fail(in, TINFER_INVALID, "operand %zu of %s must be of the type %s",
                        position + 1, family->name, type->description);
}

static const shape_family *read_family(scanner *in)
{
    word name = scan_name(in);

    for (size_t i = 0; i < shape_family_count; i++)
        if (word_is(name, shape_families[i].name) &&
            strlen(shape_families[i].operands) <= MAX_OPERANDS)
            return &shape_families[i];
    in->at = name.bytes;
    scanner_expected(in, "the name of a shape family");
    return NULL;
}

static bool is_written(const parameter *described)
{
    return described->flags & TINFER_PARAMETER_WRITTEN;
}

bool find_destinations(scanner *in, tinfer_op *op)
{
    for (uint8_t i = 0; i < op->argument_count; i++) {
        const parameter *argument = op_parameter(op, i);

        if (!is_written(argument) || !(argument->flags & TINFER_PARAMETER_KEYWORD_ONLY))
            continue;
        if (!op->destination_count)
            op->first_destination = i;
        if (op->first_destination + op->destination_count++ != i ||
            op->destination_count > MAX_DESTINATIONS)
            return scanner_fail(in, TINFER_INVALID,
                                "it takes at most %d out= arguments, which stand side by side",
                                MAX_DESTINATIONS);
        op->form = FORM_OUT;
    }
    if (!op->destination_count && op->argument_count && is_written(op_parameter(op, 0)) &&
        (!op->return_count || is_written(op_return(op, 0)))) {
        op->form = FORM_IN_PLACE;
        op->destination_count = 1;
    }
    return true;
}

bool read_binding(scanner *in, op_draft *draft)
{
    const shape_family *family = read_family(in);

    if (!family || !scanner_require(in, '('))
        return false;
    draft->op.shape = family->rule;
    draft->op.bound = (uint32_t)draft->used.indices;
    for (size_t i = 0; family->operands[i]; i++)
        if (!read_operand(in, draft, family, i))
            return false;
    if (!scanner_accept(in, ')'))
        return scanner_fail(in, TINFER_INVALID, "too many operands: %s takes %zu", family->name,
                            strlen(family->operands));
    return scanner_require_end(in);
}
